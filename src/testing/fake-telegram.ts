import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "../base/errors.js";
import { type LoopbackServer, sendJson, serveOnLoopback } from "./http.js";
import { type FormPart, readMultipart, type ShownFile } from "./multipart.js";
import {
  checkedButtons,
  checkedCommands,
  checkedRichText,
  checkedText,
  type Params,
  TelegramRefusal,
} from "./telegram-rules.js";
import { UpdateQueue } from "./telegram-updates.js";
import { checkedUpload, paramsOf } from "./telegram-uploads.js";

const MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024;
const SENDS_A_MINUTE_IN_A_GROUP = 20;
const SENDS_A_SECOND_IN_ALL = 30;

export interface TelegramFailure {
  /** Defaults to `sendMessage`. */
  method?: string;
  /** Only calls for this chat. */
  chatId?: number;
  status: number;
  description?: string;
  retryAfter?: number;
  /** Defaults to once. */
  times?: number;
}

export interface ShownMessage {
  id: number;
  chatId: number;
  /** What a reader sees. */
  text: string;
  buttons: { text: string; callback_data: string }[];
  /** Those of a whole album, which counts as one message here. */
  files?: ShownFile[];
  params: Params;
}

/** A Bot API on loopback that refuses what Telegram refuses, and hands an update out until it is confirmed. */
export class FakeTelegram {
  readonly bot = { id: 424242, is_bot: true, first_name: "Test", username: "test_bot" };
  readonly token = `${this.bot.id}:not-a-real-token-for-loopback-tests`;
  readonly updates = new UpdateQueue();
  readonly calls: { method: string; params: Params; refusal?: string }[] = [];
  /** The bot's messages that are still there. */
  readonly messages: ShownMessage[] = [];
  /** Every text that has shown, even briefly, as previews and edited messages do. */
  readonly everShown: { chatId: number; text: string }[] = [];
  /** Failures to answer calls with, in place of the real result. */
  readonly failures: TelegramFailure[] = [];
  /** By group, the ids of its creator and then of its administrators. */
  readonly admins = new Map<number, number[]>();
  /** Whether to answer 429 to a bot that passes Telegram's published rates. */
  limitsRates = false;
  /** A server from before rich messages lacks their method, and ignores their parameter. */
  hasRichMessages = true;
  /** By chat, the draft that is showing. The bot's next message removes it. */
  readonly drafts = new Map<number, Params>();
  /** What a file's path starts with. A self-hosted server gives a folder of its own, and serves nothing from it. */
  filesFolder = "";
  /** Runs before each call is answered, and can hold it up. */
  beforeCall: (method: string, params: Params) => unknown = () => {};
  readonly #files = new Map<string, Uint8Array>();
  readonly #supergroups = new Map<number, number>();
  #sends: { chatId: number; atMs: number }[] = [];
  #lastId = 0;
  #server: LoopbackServer | undefined;

  static async start(): Promise<FakeTelegram> {
    const fake = new FakeTelegram();
    fake.#server = await serveOnLoopback((request, response, body) => fake.#answer(request, body, response));
    return fake;
  }

  get url(): string {
    return this.#server?.url ?? "";
  }

  get unconfirmedCount(): number {
    return this.updates.size;
  }

  /** The bot's messages in a chat, oldest first. */
  chat(chatId: number): ShownMessage[] {
    return this.messages.filter((message) => message.chatId === chatId);
  }

  /** A person writes to the bot: in their direct chat, unless `fields` has another. Returns the update. */
  say(senderId: number, text: string | undefined, fields: Params = {}) {
    const id = ++this.#lastId;
    const message = {
      message_id: id,
      date: Math.floor(Date.now() / 1000),
      from: user(senderId),
      chat: chatOf(senderId),
      text,
      entities: entitiesIn(text),
      ...fields,
    };
    return this.deliver({ update_id: id, message });
  }

  /** The author changes a message that `say` gave. Telegram tells a bot of no deletion. */
  edit(message: Params, text: string) {
    const edited_message = { ...message, text, entities: entitiesIn(text), edit_date: Math.floor(Date.now() / 1000) };
    return this.deliver({ update_id: ++this.#lastId, edited_message });
  }

  press(senderId: number, { id, chatId, params }: ShownMessage, data: string) {
    const topic = params.message_thread_id
      ? { is_topic_message: true, message_thread_id: params.message_thread_id }
      : {};
    const message = { message_id: id, date: 1, chat: chatOf(chatId), ...topic };
    const updateId = ++this.#lastId;
    return this.deliver({
      update_id: updateId,
      callback_query: { id: `q${updateId}`, from: user(senderId), message, data },
    });
  }

  /** A person presses the button under a draft. */
  stopDraft(chatId: number) {
    const { can_stop, draft_id, message_thread_id } = this.drafts.get(chatId) ?? {};
    if (!can_stop) throw new Error("No draft shows a Stop button.");
    this.drafts.delete(chatId);
    const stopped_message_generation = { chat: chatOf(chatId), draft_id, message_thread_id };
    return this.deliver({ update_id: ++this.#lastId, stopped_message_generation });
  }

  /** A person changes their reactions to a message. */
  react(senderId: number, { id, chatId }: ShownMessage, after: string[], before: string[] = []) {
    const [old_reaction, new_reaction] = [before, after].map((all) => all.map((emoji) => ({ type: "emoji", emoji })));
    const about = { chat: chatOf(chatId), message_id: id, user: user(senderId), date: 1 };
    return this.deliver({ update_id: ++this.#lastId, message_reaction: { ...about, old_reaction, new_reaction } });
  }

  /** Turns a group into a supergroup, as some changes to its settings do. The old id then takes nothing. */
  upgrade(groupId: number, newId: number): void {
    this.#supergroups.set(groupId, newId);
    this.say(1, undefined, { chat: { id: groupId, type: "group" }, migrate_to_chat_id: newId });
  }

  /** Returns the fields by which a message refers to the file. */
  upload(bytes: Uint8Array): { file_id: string; file_size: number } {
    const id = `file${++this.#lastId}`;
    this.#files.set(id, bytes);
    return { file_id: id, file_size: bytes.length };
  }

  /** Queues any update, or one that was confirmed before. */
  deliver<Update extends { update_id: number }>(update: Update): Update {
    this.updates.add(update);
    return update;
  }

  dropConnections(): void {
    this.#server?.dropConnections();
  }

  async close(): Promise<void> {
    this.updates.setWebhook(undefined);
    await this.#server?.close();
  }

  async #answer(request: IncomingMessage, body: Buffer, response: ServerResponse): Promise<unknown> {
    const [, isFile, token, method = ""] = /^(\/file)?\/bot([^/]+)\/([^?]*)/.exec(request.url ?? "") ?? [];
    const file = isFile && token === this.token ? this.#files.get(method) : undefined;
    if (isFile) return response.writeHead(file ? 200 : 404).end(file);

    const form = readMultipart(request, body);
    const params = form ? paramsOf(form) : JSON.parse(body.toString() || "{}");
    const call: FakeTelegram["calls"][number] = { method, params };
    this.calls.push(call);
    try {
      if (token !== this.token) throw new TelegramRefusal(401, "Unauthorized");
      await this.beforeCall(method, call.params);
      this.#failIfTold(method, call.params);
      return sendJson(response, 200, { ok: true, result: await this.#call(method, call.params, response, form) });
    } catch (error) {
      const refusal =
        error instanceof TelegramRefusal ? error : new TelegramRefusal(400, `Bad Request: ${messageOf(error)}`);
      const { status, message: description, parameters } = refusal;
      call.refusal = description;
      return sendJson(response, status, {
        ok: false,
        error_code: status,
        description,
        parameters,
      });
    }
  }

  #failIfTold(method: string, params: Params): void {
    const failure = this.failures.find(
      ({ method: failing = "sendMessage", chatId = params.chat_id, times = 1 }) =>
        failing === method && chatId === params.chat_id && times > 0,
    );
    if (!failure) return;
    failure.times = (failure.times ?? 1) - 1;
    throw new TelegramRefusal(failure.status, failure.description ?? `Error ${failure.status}`, {
      retry_after: failure.retryAfter,
    });
  }

  #call(method: string, params: Params, response: ServerResponse, form?: Map<string, FormPart>): unknown {
    const chatId = Number(params.chat_id);
    const newId = this.#supergroups.get(chatId);
    if (newId) {
      const description = "Bad Request: group chat was upgraded to a supergroup chat";
      throw new TelegramRefusal(400, description, { migrate_to_chat_id: newId });
    }

    switch (method) {
      case "getMe":
        return this.bot;
      case "getUpdates":
        return this.updates.poll(params, response);
      case "setWebhook":
      case "deleteWebhook":
        this.updates.setWebhook(
          params.url ? { url: String(params.url), secret: String(params.secret_token) } : undefined,
        );
        return true;
      case "getChatAdministrators":
        if (chatId > 0) throw new Error("there are no administrators in the private chat");
        return (this.admins.get(chatId) ?? []).map((id, i) => ({
          status: i ? "administrator" : "creator",
          user: user(id),
        }));
      case "setMyCommands":
        return checkedCommands(params);
      case "sendRichMessage":
      case "sendMessage": {
        if (method === "sendRichMessage" && !this.hasRichMessages) throw new TelegramRefusal(404, "Not Found");
        if (params.message_thread_id === 1) throw new Error("message thread not found");
        const message = {
          id: ++this.#lastId,
          chatId,
          buttons: checkedButtons(params),
          text: this.#show(params),
          params,
        };
        this.messages.push(message);
        this.drafts.delete(chatId);
        return { message_id: message.id };
      }
      case "sendPhoto":
      case "sendVoice":
      case "sendDocument":
      case "sendMediaGroup":
        return this.#takeUpload(method, params, form);
      case "editMessageText": {
        const message = this.#find(params);
        // An edit without a keyboard removes the one that the message had.
        const buttons = checkedButtons(params);
        if (message.params.text === params.text && buttons.length === message.buttons.length)
          throw new Error("message is not modified");
        Object.assign(message, { buttons, text: this.#show(params), params: { ...message.params, ...params } });
        return { message_id: message.id };
      }
      case "editMessageReplyMarkup": {
        const [message, buttons] = [this.#find(params), checkedButtons(params)];
        if (buttons.length === message.buttons.length) throw new Error("message is not modified");
        message.buttons = buttons;
        return { message_id: message.id };
      }
      case "deleteMessage":
        return this.messages.splice(this.messages.indexOf(this.#find(params)), 1).length > 0;
      case "sendMessageDraft":
        if (chatId < 0 || !params.draft_id) throw new Error("TEXTDRAFT_PEER_INVALID");
        this.#show(params);
        this.drafts.set(chatId, params);
        return true;
      case "getFile": {
        const size = this.#files.get(String(params.file_id))?.length;
        if (size === undefined || size > MAX_DOWNLOAD_BYTES) throw new Error("wrong file_id, or the file is too big");
        return { file_id: params.file_id, file_path: this.filesFolder + params.file_id };
      }
      case "answerCallbackQuery":
      case "sendChatAction":
        return true;
      default:
        throw new TelegramRefusal(404, "Not Found");
    }
  }

  async #takeUpload(method: string, params: Params, form?: Map<string, FormPart>): Promise<unknown> {
    if (params.message_thread_id === 1) throw new Error("message thread not found");
    const { text, files } = await checkedUpload(method, params, form);
    const [id, chatId] = [++this.#lastId, Number(params.chat_id)];
    this.messages.push({ id, chatId, buttons: checkedButtons(params), text: this.#show(params, text), files, params });
    return method === "sendMediaGroup" ? files.map(() => ({ message_id: id })) : { message_id: id };
  }

  #find({ chat_id, message_id }: Params): ShownMessage {
    const message = this.messages.find(({ id, chatId }) => id === message_id && chatId === chat_id);
    if (!message) throw new Error("message not found");
    return message;
  }

  #textOf(params: Params): string {
    return params.rich_message && this.hasRichMessages ? checkedRichText(params) : checkedText(params);
  }

  #show(params: Params, text = this.#textOf(params)): string {
    const [chatId, atMs] = [Number(params.chat_id), Date.now()];
    if (this.limitsRates) {
      const within = (spanMs: number) => this.#sends.filter((send) => send.atMs > atMs - spanMs);
      this.#sends = within(60_000);
      const inGroup = this.#sends.filter((send) => chatId < 0 && send.chatId === chatId);
      if (within(1000).length >= SENDS_A_SECOND_IN_ALL || inGroup.length >= SENDS_A_MINUTE_IN_A_GROUP) {
        throw new TelegramRefusal(429, "Too Many Requests: retry after 1", { retry_after: 1 });
      }
      this.#sends.push({ chatId, atMs });
    }
    this.everShown.push({ chatId, text });
    return text;
  }
}

function entitiesIn(text = "") {
  return [...text.matchAll(/(?<!\S)(?:\/\w+(?:@\w+)?|@\w+)/g)].map((match) => ({
    type: match[0].startsWith("/") ? "bot_command" : "mention",
    offset: match.index,
    length: match[0].length,
  }));
}

const user = (id: number) => ({ id, is_bot: false, first_name: `User${id}` });

const chatOf = (id: number) => ({ id, type: id > 0 ? "private" : "supergroup" });
