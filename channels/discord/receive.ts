import {
  type APIChannel,
  type APIInteraction,
  type Client,
  type GatewayMessageCreateDispatchData,
  Routes,
} from "discord.js";
import type { ChannelContext, Conversation, InboundMessage, Lead, LeadQuery, MissedQuery } from "natter/plugin-sdk";
import type { Api } from "./api.js";
import { Arrivals } from "./arrivals.js";
import { publishCommands } from "./commands.js";
import type { Gateway } from "./gateway.js";
import { readHistory } from "./history.js";
import { type ChannelInfo, conversationOf, isSpoken, readMessage, type Self } from "./inbound.js";
import type { Interactions } from "./interactions.js";
import { findLeads } from "./leads.js";
import { channelOf } from "./send.js";

interface Needs {
  api: Api;
  gateway: Gateway;
  interactions: Interactions;
}

/** Turns what Discord sends, or sent while nobody was listening, into messages for Natter. */
export class Receiver {
  readonly #needs: Needs;
  readonly #arrivals = new Arrivals();
  #client: Client | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** Resolves once events are flowing. They flow until the signal aborts. */
  async start(context: ChannelContext, signal: AbortSignal): Promise<{ closed: Promise<void> }> {
    const { api, gateway } = this.#needs;
    const { client, ready, closed } = gateway.connect(context, signal, {
      onMessage: (message) => this.#onMessage(message),
      onInteraction: (interaction) => this.#onInteraction(interaction, context),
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
    const { conversation } = query;
    const around = {
      conversation,
      self: this.#selfIn(conversation),
      title: this.#known(channelOf(conversation))?.name,
    };
    const missed: InboundMessage[] = [];
    for await (const message of readHistory(this.#needs.api, query)) {
      if (isSpoken(message)) missed.push(readMessage(message, around));
    }
    return missed;
  }

  async *findConversations(query: LeadQuery): AsyncGenerator<Lead> {
    if (this.#client) yield* findLeads(this.#needs.api, this.#client, query);
  }

  #onMessage(message: GatewayMessageCreateDispatchData): void {
    if (!isSpoken(message)) return;
    const { channel_id: id, guild_id: serverId } = message;

    this.#arrivals.add(id, async ({ receive }) => {
      const info = serverId ? await this.#lookUp(id) : undefined;
      const conversation: Conversation = info ? conversationOf(info, serverId) : { id, kind: "direct" };
      await receive(readMessage(message, { conversation, self: this.#selfIn(conversation), title: info?.name }));
    });
  }

  #onInteraction(interaction: APIInteraction, { menu }: ChannelContext): void {
    const { interactions } = this.#needs;
    const message = interactions.open(interaction, menu);
    if (!message) return;
    this.#arrivals.add(channelOf(message.conversation), async ({ receive }) =>
      interactions.settle(message.id, await receive(message)),
    );
  }

  /** A message does not say whether it is in a thread. The gateway has told of nearly every channel beforehand. */
  async #lookUp(id: string): Promise<ChannelInfo> {
    const known = this.#known(id);
    if (known) return known;

    const channel = await this.#needs.api.call<APIChannel>("GET", Routes.channel(id));
    const parentId = "parent_id" in channel ? channel.parent_id : undefined;
    return { id, type: channel.type, parentId, name: channel.name };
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
