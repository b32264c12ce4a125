import { Api } from "grammy";
import type { User } from "grammy/types";
import type { ChannelContext, Conversation, OutboundMessage, Preview } from "natter";
import { receivingError, sendingError } from "./errors.js";
import { toInbound } from "./inbound.js";

const POLL_SECONDS = 30;
const REQUEST_TIMEOUT_SECONDS = POLL_SECONDS + 15;
const GENERAL_TOPIC = "1";

export interface ConnectionOptions {
  botToken: string;
  apiRoot: string | undefined;
  linkPreview: boolean;
}

export class Connection {
  readonly #api: Api;
  readonly #linkPreview: boolean;
  #polling = new AbortController();

  constructor({ botToken, apiRoot, linkPreview }: ConnectionOptions) {
    this.#api = new Api(botToken, { apiRoot, timeoutSeconds: REQUEST_TIMEOUT_SECONDS });
    this.#linkPreview = linkPreview;
  }

  async start(context: ChannelContext): Promise<void> {
    this.#polling = new AbortController();
    const { signal } = this.#polling;
    try {
      // Telegram serves no polls while a webhook is set.
      const [me] = await Promise.all([
        this.#api.getMe(forGrammy(signal)),
        this.#api.deleteWebhook({}, forGrammy(signal)),
      ]);
      this.#poll(me, context, signal).catch((error) => context.fail(receivingError(error)));
    } catch (error) {
      throw receivingError(error);
    }
  }

  stop(): void {
    this.#polling.abort();
  }

  send({ conversation, text, plain, replyToId, signal }: OutboundMessage): Promise<unknown> {
    const replyTo = Number(replyToId);
    const options = {
      parse_mode: plain ? undefined : ("HTML" as const),
      // Telegram refuses the General topic's id on a message.
      message_thread_id: conversation.threadId === GENERAL_TOPIC ? undefined : topicOf(conversation),
      link_preview_options: { is_disabled: !this.#linkPreview },
      reply_parameters:
        replyTo > 0 && replyTo < 2 ** 31 && Number.isInteger(replyTo)
          ? { message_id: replyTo, allow_sending_without_reply: true }
          : undefined,
    };
    return explained(this.#api.sendMessage(Number(conversation.id), text, options, forGrammy(signal)));
  }

  showTyping(conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    const options = { message_thread_id: topicOf(conversation) };
    return explained(this.#api.sendChatAction(Number(conversation.id), "typing", options, forGrammy(signal)));
  }

  showDraft({ id, conversation, text, signal }: Preview): Promise<unknown> {
    const draftId = Number.parseInt(id.slice(0, 7), 16) + 1;
    const options = { parse_mode: "HTML" as const, message_thread_id: topicOf(conversation) };
    return explained(this.#api.sendMessageDraft(Number(conversation.id), draftId, text, options, forGrammy(signal)));
  }

  /** Asking for the next offset is what confirms an update, so that waits until the update is stored. */
  async #poll(me: User, { receive }: ChannelContext, signal: AbortSignal): Promise<void> {
    let offset: number | undefined;
    while (!signal.aborted) {
      const updates = await this.#api.getUpdates(
        { offset, timeout: POLL_SECONDS, allowed_updates: ["message"] },
        forGrammy(signal),
      );
      await Promise.all(updates.flatMap((update) => toInbound(update, me) ?? []).map(receive));
      // After a quiet week ids start again at random, so an offset is sent only while there is something to confirm.
      const last = updates.at(-1);
      offset = last && last.update_id + 1;
    }
  }
}

function topicOf({ threadId }: Conversation): number | undefined {
  return threadId === undefined ? undefined : Number(threadId);
}

function explained(call: Promise<unknown>): Promise<unknown> {
  return call.catch((error) => Promise.reject(sendingError(error)));
}

/** grammY works with Node's own signals, but its types name a polyfill's. */
function forGrammy(signal: AbortSignal) {
  return signal as unknown as Parameters<Api["getMe"]>[0];
}
