import type { IncomingMessage, ServerResponse } from "node:http";
import {
  BOT,
  BOT_ROLE_ID,
  CHANNEL_TYPE,
  type Chat,
  Chats,
  type Message,
  mentionsIn,
  SERVER_ID,
  type ShownMessage,
  userOf,
  VIEW_CHANNEL,
} from "./discord-chats.js";
import { FakeGateway, INTENT } from "./discord-gateway.js";
import { FakeHttpApi, type Routes } from "./discord-http.js";
import { FakeInteraction, INTERACTION_TYPE } from "./discord-interaction.js";
import {
  type Command,
  checked,
  commandList,
  DiscordRefusal,
  directChatBody,
  historyQuery,
  messageBody,
  newMessageBody,
  threadBody,
} from "./discord-rules.js";
import { checkedUpload } from "./discord-uploads.js";
import { type LoopbackServer, serveOnLoopback } from "./http.js";

const APPLICATION_ID = "900000000000000002";
/** Those of the invitation in the manual. */
const PERMISSIONS = "70643622185984";
const MEMBER = { roles: [], joined_at: "2020-01-01T00:00:00Z", flags: 0, permissions: "0" };

/** Discord on loopback, with one server: an HTTP API that refuses what Discord refuses, a gateway and a file host. */
export class FakeDiscord {
  readonly token = "not-a-real.token.for-loopback-tests";
  readonly chats = new Chats((message) => this.announce(message));
  readonly http = new FakeHttpApi(this.token, this.#routes());
  readonly gateway: FakeGateway;
  /** The headers of each request for a file. */
  readonly downloads: IncomingMessage["headers"][] = [];
  /** By user id, their roles in the server. */
  readonly roles = new Map<string, string[]>();
  commands: Command[] = [];
  /** The default is that of a bot in under 100 servers, with Message Content Intent on. */
  applicationFlags = 1 << 19;
  /** What the bot may do in every channel. Its role has these from its next connection on. */
  permissions = PERMISSIONS;
  /** When the bot was added to the server. */
  joinedAt = MEMBER.joined_at;
  readonly #server: LoopbackServer;
  readonly #directChats = new Map<string, string>();
  readonly #interactions = new Map<string, FakeInteraction>();
  readonly #files = new Map<string, { bytes: Uint8Array; attachment: { url: string } }>();

  static async start(): Promise<FakeDiscord> {
    const fake: FakeDiscord = new FakeDiscord(
      await serveOnLoopback((request, response, body) => fake.#answer(request, response, body)),
    );
    return fake;
  }

  private constructor(server: LoopbackServer) {
    this.#server = server;
    this.gateway = new FakeGateway(server.server, server.url.replace("http", "ws"), {
      token: this.token,
      ready: { user: BOT, application: { id: APPLICATION_ID, flags: 0 } },
      serverId: SERVER_ID,
      server: () => this.#describeServer(),
    });
  }

  get apiRoot(): string {
    return `${this.#server.url}/api`;
  }

  /** Makes a direct chat, a channel, a forum, or a thread in the parent. Returns its id. */
  open(kind: keyof typeof CHANNEL_TYPE, fields: Partial<Chat> = {}): string {
    const inServer = kind !== "direct" && { guild_id: SERVER_ID, name: kind };
    const chat = { id: this.chats.newId(), type: CHANNEL_TYPE[kind], ...inServer, ...fields };
    this.chats.byId.set(chat.id, chat);
    if (inServer) this.gateway.dispatch(kind === "thread" ? "THREAD_CREATE" : "CHANNEL_CREATE", chat, INTENT.guilds);
    return chat.id;
  }

  directChatWith(userId: string): string {
    const id = this.#directChats.get(userId) ?? this.open("direct");
    this.#directChats.set(userId, id);
    return id;
  }

  /** The bot's messages in a chat, oldest first. */
  shown(chatId: string): ShownMessage[] {
    return [...this.chats.shown.values()].filter((message) => message.chatId === chatId);
  }

  say(userId: string, chatId: string, content: string, fields: object = {}): Message {
    return this.chats.add(chatId, userId, content, fields);
  }

  /** Sends a message's event, which Discord may do more than once. */
  announce(message: Message): void {
    const isReadable = this.gateway.showsContent || message.author.id === BOT.id || message.content.includes(BOT.id);
    const hidden = isReadable ? {} : { content: "", attachments: [], embeds: [] };
    this.#dispatch("MESSAGE_CREATE", message.channel_id, message, {
      member: this.#member(message.author.id),
      ...hidden,
    });
  }

  react(userId: string, { chatId, id }: ShownMessage, name: string, how: "ADD" | "REMOVE" = "ADD"): void {
    const { guild_id } = this.chats.get(chatId);
    const reaction = { user_id: userId, channel_id: chatId, message_id: id, emoji: { id: null, name } };
    const member = how === "ADD" ? { ...this.#member(userId), user: userOf(userId) } : undefined;
    if (guild_id)
      this.gateway.dispatch(`MESSAGE_REACTION_${how}`, { ...reaction, guild_id, member }, INTENT.guildReactions);
    else this.gateway.dispatch(`MESSAGE_REACTION_${how}`, reaction, INTENT.directReactions);
  }

  /** The author changes a message. */
  edit(message: Message, content: string): void {
    Object.assign(message, { content, ...mentionsIn(content), edited_timestamp: new Date().toISOString() });
    this.#dispatch("MESSAGE_UPDATE", message.channel_id, message, { member: this.#member(message.author.id) });
  }

  /** Somebody deletes a message, or a moderator several of one channel. */
  delete(...messages: [Message, ...Message[]]): void {
    const [{ id, channel_id }] = messages;
    const ids = messages.map((message) => message.id);
    for (const each of ids) this.chats.delete(channel_id, each);
    if (ids.length > 1) this.#dispatch("MESSAGE_DELETE_BULK", channel_id, { ids, channel_id });
    else this.#dispatch("MESSAGE_DELETE", channel_id, { id, channel_id });
  }

  #dispatch(type: string, chatId: string, data: object, inServer: object = {}): void {
    const { guild_id } = this.chats.get(chatId);
    const event = guild_id ? { ...data, guild_id, ...inServer } : data;
    this.gateway.dispatch(type, event, guild_id ? INTENT.guildMessages : INTENT.directMessages);
  }

  /** Runs a slash command, or with `isTyping` asks for suggestions. Only what the bot has registered can be run. */
  command(userId: string, chatId: string, name: string, value?: string, isTyping = false): FakeInteraction {
    const command = this.commands.find((it) => it.name === name);
    const option = command?.options?.[0];
    const isOffered = option && (option.choices?.some((choice) => choice.value === value) ?? true);
    if (!command || (value !== undefined && !isOffered)) throw new Error(`Discord does not offer /${name} ${value}.`);

    const options = value === undefined ? undefined : [{ type: 3, name: option?.name, value, focused: isTyping }];
    const type = isTyping ? INTERACTION_TYPE.autocomplete : INTERACTION_TYPE.command;
    return this.#interact(userId, chatId, { type, data: { id: APPLICATION_ID, type: 1, name, options } });
  }

  press(userId: string, { chatId, message, buttons }: ShownMessage, label: string): FakeInteraction {
    const button = buttons.find((it) => it.label === label);
    if (!button) throw new Error(`There is no button "${label}".`);
    const data = { component_type: 2, custom_id: button.custom_id };
    return this.#interact(userId, chatId, { type: INTERACTION_TYPE.press, data, message });
  }

  /** Returns an item for a message's `attachments`. */
  upload({ name, mediaType, bytes }: { name: string; mediaType: string; bytes: Uint8Array }) {
    const id = this.chats.newId();
    const attachment = { id, filename: name, content_type: mediaType, size: bytes.length, url: this.#sign(id) };
    this.#files.set(id, { bytes, attachment });
    return attachment;
  }

  /** The links given out so far stop working, and messages that are read again have new ones. */
  expireLinks(): void {
    for (const [id, { attachment }] of this.#files) attachment.url = this.#sign(id);
  }

  dropConnections(): void {
    this.gateway.drop();
    this.#server.dropConnections();
  }

  close(): Promise<void> {
    this.gateway.drop();
    return this.#server.close();
  }

  #member(userId: string): object {
    return { ...MEMBER, roles: this.roles.get(userId) ?? [] };
  }

  #sign(fileId: string): string {
    return `${this.#server.url}/attachments/${fileId}?hm=${this.chats.newId()}`;
  }

  #answer(request: IncomingMessage, response: ServerResponse, body: Buffer): unknown {
    const url = new URL(request.url ?? "", this.#server.url);
    const [, root, fileId = ""] = url.pathname.split("/");
    if (root !== "attachments") return this.http.answer(request, url, body, response);

    this.downloads.push(request.headers);
    const file = this.#files.get(fileId);
    return file?.attachment.url === url.href ? response.end(file.bytes) : response.writeHead(404).end();
  }

  #interact(userId: string, chatId: string, fields: { type: number; data: object; message?: Message }) {
    const interaction = new FakeInteraction(this.chats, { chatId, type: fields.type, messageId: fields.message?.id });
    const { id, token } = interaction;
    const channel = this.chats.get(chatId);
    const user = userOf(userId);
    this.#interactions.set(token, interaction);
    this.gateway.dispatch("INTERACTION_CREATE", {
      ...fields,
      ...(channel.guild_id ? { guild_id: channel.guild_id, member: { ...this.#member(userId), user } } : { user }),
      id,
      token,
      channel,
      application_id: APPLICATION_ID,
      app_permissions: this.permissions,
      authorizing_integration_owners: {},
      entitlements: [],
      locale: "en-US",
    });
    return interaction;
  }

  #describeServer(): object {
    const chats = [...this.chats.byId.values()].filter(({ guild_id }) => guild_id);
    return {
      id: SERVER_ID,
      name: "Test server",
      joined_at: this.joinedAt,
      channels: chats.filter(({ type }) => type !== CHANNEL_TYPE.thread),
      threads: chats.filter(({ type, thread_metadata }) => type === CHANNEL_TYPE.thread && !thread_metadata?.archived),
      roles: [
        { id: SERVER_ID, name: "@everyone", permissions: VIEW_CHANNEL },
        {
          id: BOT_ROLE_ID,
          name: BOT.username,
          permissions: String(BigInt(this.permissions) & ~BigInt(VIEW_CHANNEL)),
          managed: true,
          tags: { bot_id: BOT.id },
        },
      ],
      members: [{ ...MEMBER, user: BOT, roles: [BOT_ROLE_ID] }],
    };
  }

  #routes(): Routes {
    const { chats } = this;
    const interaction = ([, token = ""]: string[]) => {
      const found = this.#interactions.get(token);
      if (!found) throw new DiscordRefusal(404, 10015, "Unknown Webhook");
      return found;
    };

    return {
      "GET /gateway/bot": () => this.gateway.info,
      "GET /applications/:id/commands": () => this.commands.map(asStored).reverse(),
      "PUT /applications/:id/commands": (_ids, { body }) => {
        this.commands = checked(commandList, body);
        return this.commands.map(asStored);
      },
      "GET /applications/@me": () => ({ id: APPLICATION_ID, flags: this.applicationFlags }),
      "GET /users/@me": () => BOT,
      "POST /users/@me/channels": (_ids, { body }) =>
        chats.get(this.directChatWith(checked(directChatBody, body).recipient_id)),
      "GET /guilds/:id/members/:id": ([, id = ""]) => ({ ...this.#member(id), user: userOf(id) }),
      "GET /channels/:id": ([id = ""]) => chats.get(id),
      "POST /channels/:id/typing": ([id = ""]) => void chats.get(id),
      "GET /channels/:id/messages": ([id = ""], { query }) => chats.history(id, checked(historyQuery, query)),
      "POST /channels/:id/messages": ([id = ""], { body, form }) =>
        chats.send(id, form ? checkedUpload(body, form) : checked(newMessageBody, body)),
      "POST /channels/:id/messages/:id/threads": ([parent_id = "", id = ""], { body }) => {
        chats.find(parent_id, id);
        if (chats.byId.has(id))
          throw new DiscordRefusal(400, 160004, "A thread has already been created for this message");
        return chats.get(this.open("thread", { id, parent_id, ...checked(threadBody, body) }));
      },
      "GET /channels/:id/messages/:id": ([chatId = "", id = ""]) => chats.find(chatId, id),
      "PATCH /channels/:id/messages/:id": ([chatId = "", id = ""], { body }) =>
        chats.edit(chatId, id, checked(messageBody, chats.withKeptFields(id, body))),
      "DELETE /channels/:id/messages/:id": ([chatId = "", id = ""]) => chats.delete(chatId, id),
      "POST /interactions/:id/:id/callback": (ids, { body }) => interaction(ids).respond(body),
      "POST /webhooks/:id/:id": (ids, { body }) => interaction(ids).followUp(body),
      "PATCH /webhooks/:id/:id/messages/@original": (ids, { body }) => interaction(ids).editOriginal(body),
      "DELETE /webhooks/:id/:id/messages/@original": (ids) => interaction(ids).deleteOriginal(),
    };
  }
}

/** Discord gives a command back with fields added, and with those that were empty left out. */
function asStored({ options = [], description_localizations: translations = {}, ...command }: Command): object {
  return {
    ...command,
    type: 1,
    application_id: APPLICATION_ID,
    default_member_permissions: null,
    description_localizations: Object.keys(translations).length > 0 ? translations : null,
    options: options.length > 0 ? options.map((option) => ({ ...option, name_localizations: null })) : undefined,
  };
}
