import type { InlineKeyboardMarkup, Message } from "grammy/types";
import { type Api, GrammyError } from "grammy/web";
import type { Attachment, Button, Conversation, OutboundMessage, Preview } from "natter/plugin-sdk";
import { apiForCalls, apiForUploads } from "./api.js";
import { download } from "./download.js";
import { explained, PRIVACY_MODE, receivingError, sendingError } from "./errors.js";
import { withoutPings } from "./pings.js";
import { postOf } from "./posts.js";
import { renderRich } from "./render-rich.js";
import { Roles } from "./roles.js";
import { forGrammy } from "./signal.js";
import { upload } from "./upload.js";

const PUBLIC_API_ROOT = "https://api.telegram.org";
const GENERAL_TOPIC = "1";
const MESSAGE_ID = /^[1-9]\d{0,8}$/;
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
  readonly roles: Roles;
  readonly #uploadApi: Api;
  readonly #apiRoot: string;
  readonly #linkPreview: boolean;
  #hasRichMessages = true;

  constructor({ botToken, apiRoot = PUBLIC_API_ROOT, linkPreview = false }: ClientOptions) {
    this.api = apiForCalls(botToken, apiRoot);
    this.roles = new Roles(this.api);
    this.#uploadApi = apiForUploads(botToken, apiRoot);
    this.#apiRoot = apiRoot;
    this.#linkPreview = linkPreview;
  }

  async check(signal: AbortSignal): Promise<string> {
    const me = await this.api.getMe(forGrammy(signal)).catch((error) => Promise.reject(receivingError(error)));
    return `@${me.username}`;
  }

  async checkGroups(signal: AbortSignal): Promise<string | undefined> {
    const me = await this.api.getMe(forGrammy(signal));
    return me.can_read_all_group_messages === false ? PRIVACY_MODE : undefined;
  }

  async send(given: OutboundMessage): Promise<{ messageId: string }> {
    const message = given.plain ? { ...given, text: withoutPings(given.text) } : given;
    try {
      return { messageId: String(await this.#post(message)) };
    } catch (error) {
      const newId = error instanceof GrammyError && error.parameters.migrate_to_chat_id;
      if (!newId) throw sendingError(error);

      // The group has become a supergroup, which numbers its messages anew. So this one's id has to name its chat.
      const conversation = { ...message.conversation, id: String(newId) };
      const id = await explained(this.#post({ ...message, conversation, replyToId: undefined }));
      return { messageId: `${id} ${newId}` };
    }
  }

  edit(messageId: string, message: OutboundMessage): Promise<unknown> {
    const { conversation, text, signal } = message;
    const editTo = (content: string | { html: string }, options: object) =>
      this.api
        .editMessageText(...locate(messageId, conversation), content, options, forGrammy(signal))
        .catch((error) => {
          if (!(error instanceof GrammyError && error.description.includes("not modified"))) throw error;
        });
    const appearance = this.#appearance(message);
    return explained(
      this.#asRichIfNeeded(message, {
        rich: (html) => editTo({ html }, { reply_markup: appearance.reply_markup }),
        ordinary: () => editTo(text, appearance),
      }),
    );
  }

  delete(messageId: string, conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    return explained(this.api.deleteMessage(...locate(messageId, conversation), forGrammy(signal)));
  }

  showTyping(conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    const options = { message_thread_id: topicOf(conversation) };
    return explained(this.api.sendChatAction(Number(conversation.id), "typing", options, forGrammy(signal)));
  }

  showPreview({ id, conversation, text, signal }: Preview): Promise<unknown> {
    // Any number but zero, and the same for the whole turn.
    const draftId = Number.parseInt(id.slice(0, 7), 16) + 1;
    const options = { parse_mode: "HTML" as const, message_thread_id: topicOf(conversation), can_stop: true };
    return explained(this.api.sendMessageDraft(Number(conversation.id), draftId, text, options, forGrammy(signal)));
  }

  /** No method removes a draft, and an empty one shows "Thinking…". Any message does, so a silent one comes and goes. */
  async clearPreview(conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    const options = { message_thread_id: topicOf(conversation), disable_notification: true };
    const sent = await explained(this.api.sendMessage(Number(conversation.id), "…", options, forGrammy(signal)));
    return this.delete(String(sent.message_id), conversation, signal);
  }

  download(attachment: Attachment, signal: AbortSignal): Promise<Response> {
    return download(this.api, this.#apiRoot, attachment, signal);
  }

  async #post(message: OutboundMessage): Promise<number> {
    const { conversation, text, files, replyToId: wanted = "", signal } = message;
    // Only a reply shows under a channel's post.
    const replyToId = MESSAGE_ID.test(wanted) ? wanted : postOf(conversation.threadId);
    const chatId = Number(conversation.id);
    const where = {
      // Telegram refuses the General topic's id on a message.
      message_thread_id: conversation.threadId === GENERAL_TOPIC ? undefined : topicOf(conversation),
      reply_parameters: replyToId ? { message_id: Number(replyToId), allow_sending_without_reply: true } : undefined,
    };
    const options = { ...this.#appearance(message), ...where };
    if (files)
      return upload(this.#uploadApi, { chatId, files, caption: text, where, keyboard: options.reply_markup, signal });
    const sent = await this.#asRichIfNeeded<Message>(message, {
      rich: (html) =>
        this.api.sendRichMessage(chatId, { html }, { ...where, reply_markup: options.reply_markup }, forGrammy(signal)),
      ordinary: () => this.api.sendMessage(chatId, text, options, forGrammy(signal)),
    });
    return sent.message_id;
  }

  /** Where a rich message is refused, its tables and formulas go as code. A server that lacks the method answers 404. */
  async #asRichIfNeeded<Result>(
    { content }: OutboundMessage,
    { rich, ordinary }: { rich(html: string): Promise<Result>; ordinary(): Promise<Result> },
  ): Promise<Result> {
    const html = this.#hasRichMessages && content && renderRich(content);
    if (!html) return ordinary();
    return rich(html).catch((error) => {
      if (!(error instanceof GrammyError && [400, 404].includes(error.error_code))) throw error;
      if (error.error_code === 404) this.#hasRichMessages = false;
      return ordinary();
    });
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

function locate(messageId: string, conversation: Conversation): [chat: number, message: number] {
  const [id, chatId = conversation.id] = messageId.split(" ");
  return [Number(chatId), Number(id)];
}

function topicOf({ threadId }: Conversation): number | undefined {
  return threadId === undefined || postOf(threadId) ? undefined : Number(threadId);
}
