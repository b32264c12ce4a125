import {
  type Attachment,
  type ChannelContext,
  type Conversation,
  type EarlierMessage,
  type LeadQuery,
  type MissedQuery,
  NatterError,
  type OutboundMessage,
  placeOf,
  Recent,
  type ThreadQuery,
} from "natter/plugin-sdk";
import type { SdkLogger } from "./adapter.js";
import { AddressBook, groupThreadId } from "./addresses.js";
import { Attachments } from "./attachments.js";
import { explain } from "./errors.js";
import { toEarlier } from "./inbound.js";
import type { Dialect, Platform } from "./platform.js";
import { Poster } from "./poster.js";
import { Receiver } from "./receiver.js";

/** Adapters take no signal, and some set no time limit of their own. */
const CALL_LIMIT_MS = 120_000;
const HOUR_MS = 3_600_000;

interface Loaded {
  dialect: Dialect;
  poster: Poster;
  attachments: Attachments;
}

/** One account's adapter at work. Every call of it passes through `#call`, so none hangs or throws a foreign error. */
export class Link {
  readonly #platform: Platform;
  readonly #typingSinceMs = new Recent<number>();
  readonly #logged = new Recent<true>(100);
  #loading: Promise<Loaded> | undefined;
  #log: ChannelContext["log"] | undefined;
  #addresses: AddressBook | undefined;

  /** What an adapter passes beside its message is left out, as that can hold people's words. */
  readonly #logger: SdkLogger = {
    child: () => this.#logger,
    debug: () => {},
    info: (message) => this.#log?.debug(message),
    warn: (message) => this.#log?.debug(message),
    error: (message) => {
      this.#log?.[this.#logged.has(message) ? "debug" : "warn"](`The adapter says: ${message}`);
      this.#logged.set(message, true);
    },
  };

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  async start(context: ChannelContext): Promise<void> {
    const platform = this.#platform;
    const addresses = new AddressBook(platform.id, context.storage);
    this.#addresses = addresses;
    this.#log = context.log;

    const receiver = await this.#call(async ({ dialect, attachments }) => {
      const receiver = new Receiver({ platform, dialect, context, addresses, attachments, logger: this.#logger });
      await dialect.adapter.initialize(receiver.host());
      return receiver;
    });
    context.log.info(`Waiting for webhooks at ${await context.serveWebhook(receiver.handleWebhook)}.`);
  }

  async stop(): Promise<void> {
    const loaded = await this.#loading?.catch(() => undefined);
    await loaded?.dialect.adapter.disconnect?.();
  }

  check(signal: AbortSignal): Promise<string> {
    return this.#call(async ({ dialect }) => dialect.check?.(signal) ?? dialect.adapter.userName);
  }

  send(message: OutboundMessage): Promise<{ messageId: string }> {
    // A message ends the typing that showed before it.
    this.#typingSinceMs.delete(placeOf(message.conversation));
    return this.#callIn(message.conversation, async ({ poster }, threadId) => ({
      messageId: await poster.send(threadId, message),
    }));
  }

  edit(messageId: string, message: OutboundMessage): Promise<unknown> {
    return this.#callIn(message.conversation, ({ poster }, threadId) => poster.edit(threadId, messageId, message));
  }

  delete(messageId: string, conversation: Conversation): Promise<void> {
    return this.#callIn(conversation, ({ dialect }, threadId) => dialect.adapter.deleteMessage(threadId, messageId));
  }

  async showTyping(conversation: Conversation): Promise<void> {
    const { typingLastsMs = 0 } = this.#platform;
    const sinceMs = this.#typingSinceMs.get(placeOf(conversation));
    if (sinceMs !== undefined && performance.now() - sinceMs < typingLastsMs) return;
    this.#typingSinceMs.set(placeOf(conversation), performance.now());
    await this.#callIn(conversation, ({ dialect }, threadId) => dialect.adapter.startTyping(threadId));
  }

  download(attachment: Attachment, signal: AbortSignal): Promise<Response> {
    return this.#call(
      ({ dialect, attachments }) => dialect.download?.(attachment, signal) ?? attachments.download(attachment),
    );
  }

  readThread(query: ThreadQuery): Promise<EarlierMessage[]> {
    const { conversation, beforeId, limit } = query;
    return this.#callIn(conversation, async ({ dialect, attachments }, threadId) => {
      if (dialect.readThread) return dialect.readThread(query);
      const [opening, latest] = await Promise.all([
        dialect.adapter.fetchMessages(threadId, { limit: 1, direction: "forward" }),
        limit > 0 ? dialect.adapter.fetchMessages(threadId, { limit, direction: "backward" }) : { messages: [] },
      ]);
      const all = [...opening.messages, ...latest.messages.filter(({ id }) => id !== opening.messages[0]?.id)];
      const end = all.findIndex(({ id }) => id === beforeId);
      return all.slice(0, end < 0 ? undefined : end).map((message) => toEarlier(attachments, message));
    });
  }

  fetchMissed(query: MissedQuery) {
    return this.#call(async ({ dialect }) => dialect.fetchMissed?.(query) ?? []);
  }

  async *findConversations(query: LeadQuery) {
    const { dialect } = await this.#load();
    try {
      yield* dialect.findConversations?.(query) ?? [];
    } catch (error) {
      throw explain(this.#platform.name, error);
    }
  }

  #load(): Promise<Loaded> {
    this.#loading ??= this.#platform.load(this.#logger).then(
      (dialect) => ({
        dialect,
        poster: new Poster(this.#platform, dialect.adapter),
        attachments: new Attachments(dialect.adapter),
      }),
      (error) => {
        this.#loading = undefined;
        throw error;
      },
    );
    return this.#loading;
  }

  async #call<Result>(run: (loaded: Loaded) => Promise<Result>): Promise<Result> {
    let timer: NodeJS.Timeout | undefined;
    const tooLate = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error("no answer in time")), CALL_LIMIT_MS).unref();
    });
    try {
      return await Promise.race([this.#load().then(run), tooLate]);
    } catch (error) {
      throw explain(this.#platform.name, error);
    } finally {
      clearTimeout(timer);
    }
  }

  #callIn<Result>(conversation: Conversation, run: (loaded: Loaded, threadId: string) => Promise<Result>) {
    return this.#call(async (loaded) => run(loaded, await this.#threadIdOf(loaded.dialect, conversation)));
  }

  async #threadIdOf(dialect: Dialect, conversation: Conversation): Promise<string> {
    const { name, replyWindowMs } = this.#platform;
    const known = await this.#addresses?.find(conversation);
    if (conversation.kind !== "direct") return groupThreadId(dialect, conversation, known?.threadId);

    // Such a platform may take a late message, and only afterwards report that it has dropped it.
    if (replyWindowMs !== undefined && Date.now() - (known?.heardAtMs ?? 0) > replyWindowMs) {
      const message = `${name} lets a bot write to a person only within ${replyWindowMs / HOUR_MS} hours of their last message.`;
      throw new NatterError(message, { code: "window_closed" });
    }
    const threadId = known?.threadId ?? (await dialect.adapter.openDM?.(conversation.id));
    if (threadId) return threadId;
    throw new NatterError(`On ${name}, the bot cannot open a direct chat.`, { code: "refused" });
  }
}
