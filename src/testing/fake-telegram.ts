import { EventEmitter, once } from "node:events";
import type { ServerResponse } from "node:http";
import { messageOf } from "../errors.js";
import { type LoopbackServer, sendJson, serveOnLoopback } from "./http.js";
import { readTelegramHtml } from "./telegram-html.js";

const MAX_LENGTH = 4096;
const MAX_ENTITIES = 100;

type Params = Record<string, unknown>;

export interface TelegramFailure {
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
  params: Params;
}

class ApiError extends Error {
  constructor(readonly failure: Pick<TelegramFailure, "status" | "description" | "retryAfter">) {
    super(failure.description ?? `Error ${failure.status}`);
  }
}

/** A Bot API on loopback that refuses what Telegram refuses, and hands an update out until it is confirmed. */
export class FakeTelegram {
  readonly bot = { id: 424242, is_bot: true, first_name: "Test", username: "test_bot" };
  readonly token = `${this.bot.id}:not-a-real-token-for-loopback-tests`;
  readonly calls: { method: string; params: Params }[] = [];
  readonly messages: ShownMessage[] = [];
  /** Failures to answer calls with, in place of the real result. */
  readonly failures: TelegramFailure[] = [];
  /** Runs after each message that the bot sends. */
  onMessage: (message: ShownMessage) => unknown = () => {};
  readonly #events = new EventEmitter();
  #unconfirmed: { update_id: number }[] = [];
  #lastUpdateId = 0;
  #lastMessageId = 0;
  #poll: AbortController | undefined;
  #server: LoopbackServer | undefined;

  static async start(): Promise<FakeTelegram> {
    const fake = new FakeTelegram();
    fake.#server = await serveOnLoopback((request, response, body) => fake.#answer(request.url ?? "", body, response));
    return fake;
  }

  get url(): string {
    return this.#server?.url ?? "";
  }

  get unconfirmedCount(): number {
    return this.#unconfirmed.length;
  }

  /** The bot's messages in a chat, oldest first. */
  chat(chatId: number): ShownMessage[] {
    return this.messages.filter((message) => message.chatId === chatId);
  }

  /** A person writes to the bot: in their direct chat, unless `fields` has another. Returns the update. */
  say(senderId: number, text: string | undefined, fields: Params = {}) {
    const from = { id: senderId, is_bot: false, first_name: `User${senderId}` };
    const entities = [...(text ?? "").matchAll(/(?<!\S)(?:\/\w+(?:@\w+)?|@\w+)/g)].map((match) => ({
      type: match[0].startsWith("/") ? "bot_command" : "mention",
      offset: match.index,
      length: match[0].length,
    }));
    const chat = { id: senderId, type: "private" };
    const message = { message_id: ++this.#lastMessageId, date: 0, from, chat, text, entities, ...fields };
    return this.deliver({ update_id: ++this.#lastUpdateId, message });
  }

  /** Queues any update, or one that was confirmed before. */
  deliver<Update extends { update_id: number }>(update: Update): Update {
    this.#unconfirmed.push(update);
    this.#events.emit("update");
    return update;
  }

  dropConnections(): void {
    this.#server?.dropConnections();
  }

  async close(): Promise<void> {
    await this.#server?.close();
  }

  async #answer(url: string, body: Buffer, response: ServerResponse): Promise<void> {
    const [, token, method = ""] = /^\/bot([^/]+)\/(\w+)/.exec(url) ?? [];
    const params: Params = body.length > 0 ? JSON.parse(body.toString()) : {};
    this.calls.push({ method, params });

    try {
      if (token !== this.token) throw new ApiError({ status: 401, description: "Unauthorized" });
      this.#failIfTold(method, params);
      sendJson(response, 200, { ok: true, result: await this.#call(method, params, response) });
    } catch (error) {
      const { status, retryAfter } = error instanceof ApiError ? error.failure : { status: 400, retryAfter: undefined };
      const description = error instanceof ApiError ? error.message : `Bad Request: ${messageOf(error)}`;
      sendJson(response, status, {
        ok: false,
        error_code: status,
        description,
        parameters: { retry_after: retryAfter },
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
    throw new ApiError(failure);
  }

  #call(method: string, params: Params, response: ServerResponse): unknown {
    switch (method) {
      case "getMe":
        return this.bot;
      case "getUpdates":
        return this.#getUpdates(params, response);
      case "sendMessage": {
        const message = {
          id: ++this.#lastMessageId,
          chatId: Number(params.chat_id),
          text: visibleText(params),
          params,
        };
        this.messages.push(message);
        this.onMessage(message);
        return { message_id: message.id };
      }
      case "sendMessageDraft":
        if (Number(params.chat_id) < 0 || !params.draft_id) throw new Error("TEXTDRAFT_PEER_INVALID");
        return Boolean(visibleText(params));
      case "deleteWebhook":
      case "sendChatAction":
        return true;
      default:
        throw new ApiError({ status: 404, description: "Not Found" });
    }
  }

  async #getUpdates({ offset = 0, timeout = 0 }: Params, response: ServerResponse) {
    this.#unconfirmed = this.#unconfirmed.filter(({ update_id }) => update_id >= Number(offset));
    this.#poll?.abort(new ApiError({ status: 409, description: "Conflict: terminated by other getUpdates request" }));
    const poll = new AbortController();
    this.#poll = poll;

    if (this.#unconfirmed.length === 0) {
      const timer = setTimeout(() => poll.abort(), Number(timeout) * 1000);
      response.once("close", () => poll.abort());
      await once(this.#events, "update", { signal: poll.signal }).catch(() => {});
      clearTimeout(timer);
      if (poll.signal.reason instanceof ApiError) throw poll.signal.reason;
    }
    return this.#unconfirmed.slice(0, 100);
  }
}

function visibleText({ text: sent = "", parse_mode }: Params): string {
  const { text, entities } =
    parse_mode === "HTML" ? readTelegramHtml(String(sent)) : { text: String(sent), entities: 0 };
  if (/\p{Surrogate}/u.test(text)) throw new Error("text must be encoded in UTF-8");
  if (text.trim() === "") throw new Error("message text is empty");
  if (text.length > MAX_LENGTH) throw new Error("message is too long");
  if (entities > MAX_ENTITIES) throw new Error("too many styles");
  return text;
}
