import { Api, GrammyError } from "grammy";
import type { InlineKeyboardMarkup } from "grammy/types";
import type { Attachment, Button, Conversation, OutboundMessage, Preview } from "natter/plugin-sdk";
import { receivingError, sendingError } from "./errors.js";

const PUBLIC_API_ROOT = "https://api.telegram.org";
// Longer than a poll.
const REQUEST_TIMEOUT_SECONDS = 45;
const GENERAL_TOPIC = "1";
const MAX_CALLBACK_BYTES = 64;
const MAX_ROW_LENGTH = 30;

export interface ClientOptions {
  botToken: string;
  apiRoot?: string;
  linkPreview?: boolean;
}

/** Everything that the bot asks of Telegram. */
export class Client {
  readonly api: Api;
  readonly #filesUrl: string;
  readonly #linkPreview: boolean;

  constructor({ botToken, apiRoot = PUBLIC_API_ROOT, linkPreview = false }: ClientOptions) {
    this.api = new Api(botToken, { apiRoot, timeoutSeconds: REQUEST_TIMEOUT_SECONDS });
    this.#filesUrl = `${apiRoot}/file/bot${botToken}`;
    this.#linkPreview = linkPreview;
  }

  async check(signal: AbortSignal): Promise<string> {
    const me = await this.api.getMe(forGrammy(signal)).catch((error) => Promise.reject(receivingError(error)));
    return `@${me.username}`;
  }

  async send(message: OutboundMessage): Promise<{ messageId: string }> {
    const { conversation, text, replyToId = "", signal } = message;
    const options = {
      ...this.#appearance(message),
      // Telegram refuses the General topic's id on a message.
      message_thread_id: conversation.threadId === GENERAL_TOPIC ? undefined : topicOf(conversation),
      reply_parameters: /^[1-9]\d{0,8}$/.test(replyToId)
        ? { message_id: Number(replyToId), allow_sending_without_reply: true }
        : undefined,
    };
    const sent = await explained(this.api.sendMessage(Number(conversation.id), text, options, forGrammy(signal)));
    return { messageId: String(sent.message_id) };
  }

  edit(messageId: string, message: OutboundMessage): Promise<unknown> {
    const { conversation, text, signal } = message;
    const editing = this.api.editMessageText(
      Number(conversation.id),
      Number(messageId),
      text,
      this.#appearance(message),
      forGrammy(signal),
    );
    return explained(
      editing.catch((error) => {
        if (!(error instanceof GrammyError && error.description.includes("not modified"))) throw error;
      }),
    );
  }

  delete(messageId: string, conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    return explained(this.api.deleteMessage(Number(conversation.id), Number(messageId), forGrammy(signal)));
  }

  showTyping(conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    const options = { message_thread_id: topicOf(conversation) };
    return explained(this.api.sendChatAction(Number(conversation.id), "typing", options, forGrammy(signal)));
  }

  showPreview({ id, conversation, text, signal }: Preview): Promise<unknown> {
    const draftId = Number.parseInt(id.slice(0, 7), 16) + 1;
    const options = { parse_mode: "HTML" as const, message_thread_id: topicOf(conversation) };
    return explained(this.api.sendMessageDraft(Number(conversation.id), draftId, text, options, forGrammy(signal)));
  }

  async download({ ref }: Attachment, signal: AbortSignal): Promise<Response> {
    const file = await explained(this.api.getFile(ref, forGrammy(signal)));
    return fetch(`${this.#filesUrl}/${file.file_path}`, { signal });
  }

  #appearance({ plain, buttons }: OutboundMessage) {
    return {
      parse_mode: plain ? undefined : ("HTML" as const),
      link_preview_options: { is_disabled: !this.#linkPreview },
      reply_markup: buttons && keyboardOf(buttons),
    };
  }
}

/** As many buttons to a row as a phone can show without cutting their labels. */
function keyboardOf(buttons: readonly Button[]): InlineKeyboardMarkup {
  const fitting = buttons.filter(({ command }) => Buffer.byteLength(command) <= MAX_CALLBACK_BYTES);
  const longest = Math.max(...fitting.map(({ label }) => label.length));
  const perRow = Math.max(1, Math.min(3, Math.floor(MAX_ROW_LENGTH / longest)));
  const keys = fitting.map(({ label, command }) => ({ text: label, callback_data: command }));
  return { inline_keyboard: keys.flatMap((_, i) => (i % perRow === 0 ? [keys.slice(i, i + perRow)] : [])) };
}

function topicOf({ threadId }: Conversation): number | undefined {
  return threadId === undefined ? undefined : Number(threadId);
}

function explained<T>(call: Promise<T>): Promise<T> {
  return call.catch((error) => Promise.reject(sendingError(error)));
}

/** grammY works with Node's own signals, but its types name a polyfill's. */
export function forGrammy(signal: AbortSignal) {
  return signal as unknown as Parameters<Api["getMe"]>[0];
}
