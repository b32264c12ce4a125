import { webApi } from "@slack/bolt";
import {
  type Attachment,
  type ChannelContext,
  type Conversation,
  type EarlierMessage,
  type InboundMessage,
  type Lead,
  type LeadQuery,
  type MissedQuery,
  NatterError,
  Recent,
  type ThreadQuery,
} from "natter/plugin-sdk";
import { AgentClient } from "./agent.js";
import { Client } from "./client.js";
import { download } from "./download.js";
import { isNotAMember, readingError, socketError } from "./errors.js";
import { type ReadBudgets, readMissed } from "./history.js";
import { type Identity, MessageReader } from "./inbound.js";
import { findLeads } from "./leads.js";
import type { SlackOptions } from "./options.js";
import type { SlackMessage } from "./payloads.js";
import { ReadBudget } from "./read-budget.js";
import { handlerFor } from "./receive.js";
import { Roles } from "./roles.js";
import { AGENT_SCOPE, describeMissingScopes } from "./scopes.js";
import { clientOptions } from "./sdk.js";
import { openSocket } from "./socket.js";
import { readReplies } from "./thread.js";
import { Typing } from "./typing.js";
import { webhook } from "./webhook.js";

// Look-ups are made within the three seconds that Slack allows for an acknowledgement.
const LOOK_UP_TIMEOUT_MS = 1000;

/** The app in one workspace: all that needs the SDK, put together. */
export class Workspace {
  readonly client: Client;
  readonly agent: AgentClient;
  readonly typing: Typing;
  readonly roles: Roles;
  readonly #options: SlackOptions;
  readonly #api: webApi.WebClient;
  readonly #lookUpApi: webApi.WebClient;
  readonly #reader: MessageReader;
  readonly #budgets: ReadBudgets;
  /** By user, their direct chat with the bot. */
  readonly #directChats = new Recent<string>();
  #me: Identity | undefined;

  constructor(options: SlackOptions) {
    const { botToken, apiRoot, linkPreview, pacing = true } = options;
    this.#options = options;
    this.#api = new webApi.WebClient(botToken, clientOptions(apiRoot));
    this.#lookUpApi = new webApi.WebClient(botToken, clientOptions(apiRoot, LOOK_UP_TIMEOUT_MS));
    this.#budgets = { history: new ReadBudget(pacing), replies: new ReadBudget(pacing) };
    this.#reader = new MessageReader(this.#lookUpApi);
    this.client = new Client(this.#api, linkPreview);
    this.agent = new AgentClient(this.#api, this.client);
    this.roles = new Roles(this.#api);
    this.typing = new Typing(this.#api, options);
  }

  /** Resolves once events are flowing. They flow until the signal aborts. */
  async connect(context: ChannelContext, signal: AbortSignal): Promise<void> {
    const { appToken, signingSecret = "", apiRoot } = this.#options;
    const { me, scopes } = await this.#identify();
    const missing = scopes && describeMissingScopes(scopes);
    if (missing && !this.#me) context.log.warn(missing);
    this.#me = me;
    this.agent.sessions.isAgent = scopes?.includes(AGENT_SCOPE) ?? false;
    this.agent.streams.teamId = me.teamId;

    const handle = handlerFor(context, {
      me,
      client: this.client,
      sessions: this.agent.sessions,
      read: (channel, message) => this.#read(channel, message, me),
      directChatOf: (user) => this.#directChats.get(user),
    });
    if (appToken) return openSocket({ appToken, apiRoot, handle, context, signal });

    signal.throwIfAborted();
    const localUrl = await context.serveWebhook(webhook(signingSecret, handle));
    context.log.info(`Slack's request URLs must lead to ${localUrl}.`);
  }

  async check(): Promise<string> {
    const { appToken, apiRoot } = this.#options;
    const { me, scopes } = await this.#identify();
    if (appToken) {
      // Slack sends events only to a socket that is open, and this one's address is never used.
      const app = new webApi.WebClient(appToken, clientOptions(apiRoot));
      await app.apps.connections.open().catch((error) => Promise.reject(socketError(error)));
    }
    const missing = scopes && describeMissingScopes(scopes);
    if (missing) throw new NatterError(missing, { code: "missing_scope" });
    return `@${me.name}`;
  }

  /** Only a member may read a chat, and asking that way takes no further scope. With no clear answer, it is tried. */
  async canPost({ id: channel, kind }: Conversation): Promise<boolean> {
    if (kind === "direct") return true;
    this.#budgets.history.count();
    return this.#lookUpApi.conversations.history({ channel, limit: 1 }).then(
      () => true,
      (error) => !isNotAMember(error),
    );
  }

  async showTyping(conversation: Conversation): Promise<void> {
    if (!(await this.agent.sessions.show(conversation))) await this.typing.show(conversation);
  }

  async stopTyping(): Promise<void> {
    await Promise.all([this.typing.endAll(), this.agent.sessions.endAll()]);
  }

  download(attachment: Attachment, signal: AbortSignal): Promise<Response> {
    return download(this.#api, attachment, signal);
  }

  async fetchMissed(query: MissedQuery): Promise<InboundMessage[]> {
    const me = this.#me ?? (await this.#identify()).me;
    const missed = await readMissed({ api: this.#api, budgets: this.#budgets, me }, query);
    const messages = await Promise.all(missed.map((message) => this.#read(query.conversation.id, message, me)));
    return messages.filter((message) => message !== undefined);
  }

  async readThread(query: ThreadQuery): Promise<EarlierMessage[]> {
    const me = this.#me ?? (await this.#identify()).me;
    return this.#reader.readEarlier(await readReplies(this.#api, this.#budgets.replies, query), me);
  }

  findConversations(query: LeadQuery): AsyncIterable<Lead> {
    return findLeads(this.#api, query);
  }

  async #identify(): Promise<{ me: Identity; scopes: string[] | undefined }> {
    const auth = await this.#api.auth.test().catch((error) => Promise.reject(readingError(error)));
    const me = { userId: auth.user_id ?? "", name: auth.user ?? "", teamId: auth.team_id };
    return { me, scopes: auth.response_metadata?.scopes };
  }

  async #read(channel: string, message: SlackMessage, me: Identity): Promise<InboundMessage | undefined> {
    const inbound = await this.#reader.read(channel, message, me);
    if (!inbound || inbound.sender.isBot) return inbound;

    const { id, conversation, sender } = inbound;
    if (conversation.kind === "direct") this.#directChats.set(sender.id, channel);
    const opensThread = this.#options.threadPerQuestion && conversation.kind === "direct" && !conversation.threadId;
    const placed = opensThread ? { ...inbound, answerIn: { ...conversation, threadId: id } } : inbound;
    this.typing.note(placed);
    this.agent.sessions.note(placed);
    return placed;
  }
}
