import { readDiscordMarkdown } from "./discord-markdown.js";
import { DiscordRefusal, type MessageBody, pings } from "./discord-rules.js";
import type { ShownFile } from "./multipart.js";

const EPOCH_MS = 1_420_070_400_000;
const NONCE_LIFE_MS = 120_000;

export const BOT = { id: "900000000000000001", username: "Test Bot", discriminator: "4242", bot: true };
export const SERVER_ID = "800000000000000001";
export const BOT_ROLE_ID = "800000000000000002";
export const CHANNEL_TYPE = { text: 0, direct: 1, thread: 11, forum: 15 };

export const VIEW_CHANNEL = "1024";
/** The fields that hide a channel from the bot. The gateway still tells of it. */
export const HIDDEN = { permission_overwrites: [{ id: BOT_ROLE_ID, type: 0, allow: "0", deny: VIEW_CHANNEL }] };

export interface Chat {
  id: string;
  type: number;
  name?: string;
  topic?: string;
  guild_id?: string;
  parent_id?: string;
  last_message_id?: string;
  permission_overwrites?: { id: string; type: number; allow: string; deny: string }[];
  thread_metadata?: { archived?: boolean; locked?: boolean };
}

export interface Message {
  id: string;
  channel_id: string;
  content: string;
  author: { id: string };
  [field: string]: unknown;
}

export interface ShownMessage {
  id: string;
  chatId: string;
  /** What a reader sees. */
  text: string;
  buttons: { label: string; custom_id: string }[];
  files?: ShownFile[];
  pings: boolean;
  body: MessageBody;
  /** As the API gives it out. */
  message: Message;
  /** Set if it is the response to one. */
  interactionId?: string;
}

export const userOf = (id: string) =>
  id === BOT.id ? BOT : { id, username: `user${id.slice(-1)}`, global_name: `User${id.slice(-1)}`, discriminator: "0" };

export function mentionsIn(content: string) {
  const mentioned = (pattern: RegExp) => [...content.matchAll(pattern)].map(([, id = ""]) => id);
  return { mentions: mentioned(/<@!?(\d+)>/g).map(userOf), mention_roles: mentioned(/<@&(\d+)>/g) };
}

/** One server's channels, people's direct chats, and the messages in them. */
export class Chats {
  readonly byId = new Map<string, Chat>();
  /** The bot's messages that are still there, by id. */
  readonly shown = new Map<string, ShownMessage>();
  /** Every text that has shown, even briefly, as drafts do. */
  readonly everShown: { chatId: string; text: string }[] = [];
  /** Told of each message that the bot sends or edits, before Discord's answer goes out. */
  onShown: (message: ShownMessage, how: "sent" | "edited") => void = () => {};
  readonly #messages = new Map<string, Message>();
  readonly #nonces = new Map<string, { message: Message; atMs: number }>();
  readonly #announce: (message: Message) => void;
  #count = 0;

  constructor(announce: (message: Message) => void) {
    this.#announce = announce;
  }

  newId(atMs = Date.now()): string {
    return String((BigInt(atMs - EPOCH_MS) << 22n) + BigInt(++this.#count % 2 ** 22));
  }

  get(id: string): Chat {
    const chat = this.byId.get(id);
    if (!chat) throw new DiscordRefusal(404, 10003, "Unknown Channel");
    return chat;
  }

  /** Adds anyone's message, and tells the gateway. */
  add(chatId: string, authorId: string, content: string, fields: object = {}): Message {
    const message = {
      id: this.newId(),
      channel_id: this.get(chatId).id,
      type: 0,
      author: userOf(authorId),
      content,
      timestamp: new Date().toISOString(),
      ...mentionsIn(content),
      attachments: [],
      embeds: [],
      ...fields,
    };
    this.#messages.set(message.id, message);
    this.get(chatId).last_message_id = message.id;
    this.#announce(message);
    return message;
  }

  find(chatId: string, id: string): Message {
    const message = this.#messages.get(id);
    if (message?.channel_id !== chatId) throw new DiscordRefusal(404, 10008, "Unknown Message");
    return message;
  }

  /** The messages nearest to an id, on one side of it, listed newest first. */
  history(chatId: string, { after, before, limit }: { after?: string; before?: string; limit: number }): Message[] {
    const { id } = this.#reach(chatId);
    const all = [...this.#messages.values()].filter((it) => it.channel_id === id);
    if (after)
      return all
        .filter((it) => BigInt(it.id) > BigInt(after))
        .slice(0, limit)
        .reverse();
    return all
      .filter((it) => !before || BigInt(it.id) < BigInt(before))
      .slice(-limit)
      .reverse();
  }

  send(chatId: string, body: MessageBody, interactionId?: string): Message {
    const { nonce = "", enforce_nonce: isEnforced, message_reference: reply } = body;
    const earlier = isEnforced ? this.#nonces.get(nonce) : undefined;
    if (earlier && earlier.atMs > Date.now() - NONCE_LIFE_MS) return earlier.message;

    const { type, thread_metadata: thread } = this.#reach(chatId);
    if (type === CHANNEL_TYPE.forum) throw new DiscordRefusal(400, 50008, "Cannot send messages in a non-text channel");
    if (thread?.locked) throw new DiscordRefusal(403, 160005, "Thread is locked");
    if (thread) thread.archived = false;
    if (reply?.fail_if_not_exists) this.find(chatId, reply.message_id);
    const message = this.add(chatId, BOT.id, body.content);
    if (nonce) this.#nonces.set(nonce, { message, atMs: Date.now() });
    this.onShown(this.#show(message, body, interactionId), "sent");
    return message;
  }

  /** An edit that names no content keeps the text, its previews and its pings as they are. */
  withKeptFields(id: string, edit: unknown): unknown {
    const before = this.shown.get(id)?.body;
    if (!before || typeof edit !== "object" || !edit || "content" in edit) return edit;
    const { content, flags, allowed_mentions } = before;
    return { content, flags, allowed_mentions, ...edit };
  }

  edit(chatId: string, id: string, body: MessageBody): Message {
    const message = this.find(chatId, id);
    const before = this.shown.get(id);
    if (!before) throw new DiscordRefusal(403, 50005, "Cannot edit a message authored by another user");
    if (this.get(chatId).thread_metadata?.archived) throw new DiscordRefusal(400, 50083, "Thread is archived");
    message.content = body.content;
    this.onShown(this.#show(message, body, before.interactionId), "edited");
    return message;
  }

  delete(chatId: string, id: string): void {
    this.#messages.delete(this.find(chatId, id).id);
    this.shown.delete(id);
  }

  #reach(id: string): Chat {
    const chat = this.get(id);
    if (chat.permission_overwrites?.some(({ deny }) => deny === VIEW_CHANNEL))
      throw new DiscordRefusal(403, 50001, "Missing Access");
    return chat;
  }

  #show(message: Message, body: MessageBody, interactionId: string | undefined): ShownMessage {
    const { id, channel_id: chatId } = message;
    const { text } = readDiscordMarkdown(body.content);
    const buttons = body.components.flatMap(({ components }) => components);
    const shown = { id, chatId, text, buttons, files: body.files, pings: pings(body), body, message, interactionId };
    this.shown.set(id, shown);
    this.everShown.push({ chatId, text });
    return shown;
  }
}
