import {
  type APIGuildMember,
  type APIInteraction,
  Client,
  type ClientOptions,
  DefaultWebSocketManagerOptions,
  Events,
  GatewayCloseCodes,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  GatewayIntentBits,
  type GatewayMessageCreateDispatchData,
  type GatewayMessageDeleteBulkDispatchData,
  type GatewayMessageReactionRemoveDispatchData,
  type GuildMember,
  Options,
} from "discord.js";
import { type ChannelContext, NatterError } from "natter/plugin-sdk";
import type { ApiOptions } from "./api.js";
import { closingError, loginError, NO_MESSAGE_CONTENT, unreachable } from "./errors.js";
import { SessionRation } from "./sessions.js";
import { never, Strategy } from "./strategy.js";

const INTENTS = [
  GatewayIntentBits.Guilds,
  GatewayIntentBits.GuildMessages,
  GatewayIntentBits.DirectMessages,
  GatewayIntentBits.GuildMessageReactions,
  GatewayIntentBits.DirectMessageReactions,
];

// Only servers, with their channels and roles, are kept. Without `partials`, no direct chat is either.
const CACHE_LIMITS = {
  MessageManager: 0,
  UserManager: 0,
  // The bot's own roles say which channels it can see.
  GuildMemberManager: { maxSize: 0, keepOverLimit: ({ id, client }: GuildMember) => id === client.user.id },
  ThreadMemberManager: 0,
  PresenceManager: 0,
  VoiceStateManager: 0,
  GuildEmojiManager: 0,
  GuildStickerManager: 0,
  GuildScheduledEventManager: 0,
  StageInstanceManager: 0,
};

// The SDK tries twice a second for ever, and in silence. Natter backs off, and says so.
const MAX_FAILED_RECONNECTS = 4;

export interface Connection {
  client: Client;
  /** Resolves with the application's id. */
  ready: Promise<string>;
  closed: Promise<void>;
}

/** Only one that is added in a server names its `member`. */
export type Reaction = GatewayMessageReactionRemoveDispatchData & { member?: APIGuildMember };

export interface Listeners {
  onMessage(message: GatewayMessageCreateDispatchData): void;
  onUpdate(message: GatewayMessageCreateDispatchData): void;
  onDelete(deleted: GatewayMessageDeleteBulkDispatchData): void;
  onInteraction(interaction: APIInteraction): void;
  onReaction(reaction: Reaction, isRemoved: boolean): void;
}

type End = (error: NatterError) => void;

/** Keeps a socket to Discord open. The SDK resumes after a short break; anything worse goes to `context.fail`. */
export class Gateway {
  readonly #options: ApiOptions;
  readonly #ration = new SessionRation();
  #readsContent = true;

  constructor(options: ApiOptions) {
    this.#options = options;
  }

  /** Whether it has Message Content Intent. Once Discord has refused that, it connects without. */
  get readsContent(): boolean {
    return this.#readsContent;
  }

  connect(context: ChannelContext, signal: AbortSignal, listeners: Listeners): Connection {
    signal.throwIfAborted();
    const ending = new AbortController();
    const end: End = (error) => ending.abort(error);
    signal.addEventListener("abort", () => ending.abort(signal.reason));

    const client = new Client({
      intents: this.#readsContent ? [...INTENTS, GatewayIntentBits.MessageContent] : INTENTS,
      shards: "auto",
      makeCache: Options.cacheWithLimits(CACHE_LIMITS),
      rest: { api: this.#options.apiRoot, retries: 0, hashSweepInterval: 0, handlerSweepInterval: 0 },
      ws: this.#hooks(ending.signal, end),
    });
    watch(client, context, end);
    client.on(Events.ShardDisconnect, ({ code }) => ending.signal.aborted || end(this.#whyClosed(code)));
    client.on(Events.Raw, (packet) => intercept(packet, listeners));

    const ready = new Promise<string>((resolve, reject) => {
      client.once(Events.ClientReady, ({ application }) => resolve(application.id));
      ending.signal.addEventListener("abort", () => reject(ending.signal.reason));
    });
    const closed = new Promise<void>((resolve) => {
      ending.signal.addEventListener("abort", () => {
        if (!signal.aborted) context.fail(ending.signal.reason);
        // The SDK is in the middle of handling whatever ended the connection.
        setImmediate(() => client.destroy().then(resolve, resolve));
      });
    });
    client.login(this.#options.token).catch((error) => end(loginError(error)));
    return { client, ready, closed };
  }

  #whyClosed(code: number): NatterError {
    if (code !== GatewayCloseCodes.DisallowedIntents || !this.#readsContent) return closingError(code);
    this.#readsContent = false;
    return new NatterError(NO_MESSAGE_CONTENT, { code: "missing_intent", retryable: true });
  }

  #hooks(ended: AbortSignal, end: End): ClientOptions["ws"] {
    const ration = this.#ration;
    return {
      buildStrategy: (manager) => new Strategy(manager, ration, ended),
      async buildIdentifyThrottler(manager) {
        const throttler = await DefaultWebSocketManagerOptions.buildIdentifyThrottler(manager);
        return {
          async waitForIdentify(shardId, signal) {
            const refusal = ration.takeSession(shardId, performance.now());
            if (refusal) end(refusal);
            else await throttler.waitForIdentify(shardId, signal);
            if (ended.aborted) await never();
          },
        };
      },
    };
  }
}

/**
 * Takes these events as Discord sent them, in the shape that the history has too. Renaming one keeps the SDK from
 * building objects for it that nobody reads, and from ending the process over one that it does not understand.
 */
function intercept(packet: GatewayDispatchPayload, listeners: Listeners): void {
  const { onMessage, onUpdate, onDelete, onInteraction, onReaction } = listeners;
  if (packet.t === GatewayDispatchEvents.MessageCreate) onMessage(packet.d);
  else if (packet.t === GatewayDispatchEvents.MessageUpdate) onUpdate(packet.d);
  else if (packet.t === GatewayDispatchEvents.MessageDelete) onDelete({ ...packet.d, ids: [packet.d.id] });
  else if (packet.t === GatewayDispatchEvents.MessageDeleteBulk) onDelete(packet.d);
  else if (packet.t === GatewayDispatchEvents.InteractionCreate) onInteraction(packet.d);
  else if (packet.t === GatewayDispatchEvents.MessageReactionAdd) onReaction(packet.d, false);
  else if (packet.t === GatewayDispatchEvents.MessageReactionRemove) onReaction(packet.d, true);
  else return;
  Object.assign(packet, { t: "TAKEN" });
}

function watch(client: Client, context: ChannelContext, end: End): void {
  const failures = new Map<number, number>();
  const begun = new Set<number>();

  client.ws.on(GatewayDispatchEvents.Ready, (_data, shardId) => {
    failures.delete(shardId);
    // A session that is resumed replays what was missed. A new one does not.
    if (begun.has(shardId)) context.catchUp();
    begun.add(shardId);
  });
  client.ws.on(GatewayDispatchEvents.Resumed, (_data, shardId) => failures.delete(shardId));
  client.on(Events.ShardReconnecting, (shardId) => {
    const count = (failures.get(shardId) ?? 0) + 1;
    failures.set(shardId, count);
    if (count > MAX_FAILED_RECONNECTS) end(unreachable("the gateway does not answer"));
  });
  client.on(Events.Error, (error) => context.log.debug(`discord.js reported: ${error.message}`));
}
