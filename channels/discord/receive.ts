import {
  type APIChannel,
  type APIInteraction,
  type APIMessage,
  type APIUser,
  type Client,
  type GatewayMessageCreateDispatchData,
  type GatewayMessageDeleteBulkDispatchData,
  Routes,
} from "discord.js";
import {
  type ChannelContext,
  type Conversation,
  type EarlierMessage,
  type InboundMessage,
  type Lead,
  type LeadQuery,
  type MissedQuery,
  Recent,
  ratingOf,
  type ThreadQuery,
} from "natter/plugin-sdk";
import type { Api } from "./api.js";
import { Arrivals } from "./arrivals.js";
import { publishCommands } from "./commands.js";
import type { Gateway, Reaction } from "./gateway.js";
import { readHistory, readThread } from "./history.js";
import {
  type ChannelInfo,
  chatOf,
  conversationOf,
  isFromApp,
  isPosted,
  readEarlier,
  readMessage,
  type Self,
} from "./inbound.js";
import type { Interactions } from "./interactions.js";
import { findLeads } from "./leads.js";
import { channelOf } from "./send.js";
import { threadFor } from "./threads.js";

interface Needs {
  api: Api;
  gateway: Gateway;
  interactions: Interactions;
  threadPerQuestion: boolean;
}

/** Turns what Discord sends, or sent while nobody was listening, into messages for Natter. */
export class Receiver {
  readonly #needs: Needs;
  readonly #arrivals = new Arrivals();
  /** The bot's latest messages. A deletion names no author, and that of a draft is no news. */
  readonly #ownIds = new Recent<true>(1000);
  #client: Client | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** Resolves once events are flowing. They flow until the signal aborts. */
  async start(context: ChannelContext, signal: AbortSignal): Promise<{ closed: Promise<void> }> {
    const { api, gateway } = this.#needs;
    const { client, ready, closed } = gateway.connect(context, signal, {
      onMessage: (message) => this.#onMessage(message),
      onUpdate: (message) => this.#onUpdate(message),
      onDelete: (deleted) => this.#onDelete(deleted),
      onInteraction: (interaction) => this.#onInteraction(interaction, context),
      onReaction: (reaction, isRemoved) => this.#onReaction(reaction, isRemoved),
    });
    this.#client = client;
    const applicationId = await ready;
    this.#arrivals.open(context, signal);

    publishCommands(api, { applicationId, menu: context.menu, signal }).catch((error: Error) => {
      if (!signal.aborted)
        context.log.warn(`The slash commands are not up to date, but work when typed. ${error.message}`);
    });
    return { closed };
  }

  async fetchMissed(query: MissedQuery): Promise<InboundMessage[]> {
    const missed: InboundMessage[] = [];
    for await (const message of readHistory(this.#needs.api, query)) {
      if (this.#isHeard(message, query.conversation.kind === "direct"))
        missed.push(await this.#read(message, query.conversation));
    }
    return missed;
  }

  /** A worker has no connection to tell it who the bot is. */
  async readThread(query: ThreadQuery): Promise<EarlierMessage[]> {
    const { api } = this.#needs;
    const [messages, { id, username }] = await Promise.all([
      readThread(api, query),
      this.#client?.user ?? api.callPatiently<APIUser>("GET", Routes.user(), { signal: query.signal }),
    ]);
    const self = { ...this.#selfIn(query.conversation), id, username };
    return messages.filter(isPosted).map((message) => readEarlier(message, self));
  }

  async *findConversations(query: LeadQuery): AsyncGenerator<Lead> {
    if (this.#client) yield* findLeads(this.#needs.api, this.#client, query);
  }

  #onMessage(message: GatewayMessageCreateDispatchData, editedAtMs?: number): void {
    const { channel_id: id, guild_id: serverId } = message;
    if (message.author.id === this.#client?.user?.id) this.#ownIds.set(message.id, true);
    if (!this.#isHeard(message, !serverId)) return;

    this.#arrivals.add(id, async ({ receive }) => {
      const { conversation, info } = await this.#locate(id, serverId);
      await receive({ ...(await this.#read(message, conversation, info)), editedAtMs });
    });
  }

  /** A link's preview or a pin is an update too, but sets no time of editing. */
  #onUpdate(message: GatewayMessageCreateDispatchData): void {
    if (message.edited_timestamp && message.author) this.#onMessage(message, Date.parse(message.edited_timestamp));
  }

  #onDelete({ ids, channel_id: id, guild_id: serverId }: GatewayMessageDeleteBulkDispatchData): void {
    const messageIds = ids.filter((each) => !this.#ownIds.has(each));
    if (messageIds.length === 0) return;
    this.#arrivals.add(id, async ({ forget }) => {
      const { conversation } = await this.#locate(id, serverId);
      await forget({ conversation, messageIds });
    });
  }

  #onReaction(reaction: Reaction, isRemoved: boolean): void {
    const { channel_id: id, guild_id: serverId, message_id: messageId, user_id: userId, member, emoji } = reaction;
    const rating = ratingOf(emoji.name ?? "");
    if (!rating) return;
    this.#arrivals.add(`reactions in ${id}`, async ({ rate }) => {
      const { conversation } = await this.#locate(id, serverId);
      const sender = { id: userId, isBot: member?.user.bot, roles: member?.roles };
      await rate({ conversation, messageId, sender, rating, isRemoved });
    });
  }

  async #locate(id: string, serverId: string | undefined): Promise<{ conversation: Conversation; info?: ChannelInfo }> {
    const info = serverId ? await this.#lookUp(id) : undefined;
    return { conversation: info ? conversationOf(info, serverId) : { id, kind: "direct" }, info };
  }

  /** What another app says in a server is part of the conversation there. */
  #isHeard(message: APIMessage, isDirect: boolean): boolean {
    // Without the intent, what does not mention the bot comes with its words and files taken out.
    if (!this.#needs.gateway.readsContent && !isDirect && message.content === "") return false;
    return isPosted(message) && message.author.id !== this.#client?.user?.id && !(isDirect && isFromApp(message));
  }

  async #read(
    message: APIMessage,
    conversation: Conversation,
    info = this.#known(message.channel_id),
  ): Promise<InboundMessage> {
    const { id, kind } = conversation;
    const chat = kind === "thread" ? chatOf(this.#known(id), info) : info && chatOf(info);
    const original = message.message_snapshots ? await this.#originalOf(message) : undefined;
    const read = readMessage(message, { conversation, chat, original, self: this.#selfIn(conversation) });
    return this.#needs.threadPerQuestion && this.#client ? { ...read, answerIn: threadFor(read, this.#client) } : read;
  }

  /** A forward does not name its author. The original does, where the bot may read it. */
  async #originalOf({ message_reference: source }: APIMessage): Promise<APIMessage | undefined> {
    const channel = this.#client?.channels.cache.get(source?.channel_id ?? "");
    if (!source?.message_id || !channel || channel.isDMBased() || !channel.viewable) return undefined;
    return this.#needs.api
      .call<APIMessage>("GET", Routes.channelMessage(channel.id, source.message_id))
      .catch(() => undefined);
  }

  #onInteraction(interaction: APIInteraction, { menu }: ChannelContext): void {
    const { interactions } = this.#needs;
    const message = interactions.open(interaction, menu);
    if (!message) return;
    this.#arrivals.add(channelOf(message.conversation), async ({ receive }) => {
      const receipt = await receive(message);
      interactions.settle(message.id, receipt);
      if (!receipt.refusal) interactions.removeUsedButtons(interaction);
    });
  }

  /** A message does not say whether it is in a thread. The gateway has told of nearly every channel beforehand. */
  async #lookUp(id: string): Promise<ChannelInfo> {
    const known = this.#known(id);
    if (known) return known;

    const channel = await this.#needs.api.call<APIChannel>("GET", Routes.channel(id));
    const parentId = "parent_id" in channel ? channel.parent_id : undefined;
    return {
      id,
      type: channel.type,
      parentId,
      name: channel.name,
      topic: "topic" in channel ? channel.topic : undefined,
    };
  }

  #known(id: string): ChannelInfo | undefined {
    const channel = this.#client?.channels.cache.get(id);
    return channel?.isDMBased() ? undefined : channel;
  }

  #selfIn({ parentId: serverId = "" }: Conversation): Self {
    const { id = "", username = "" } = this.#client?.user ?? {};
    const roles = this.#client?.guilds.cache.get(serverId)?.roles.cache;
    return { id, username, ownsRole: (roleId) => roles?.get(roleId)?.tags?.botId === id };
  }
}
