import { createHash } from "node:crypto";
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIChannel,
  type APIMessage,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  RESTJSONErrorCodes,
  Routes,
} from "discord.js";
import type { Button, Conversation, OutboundMessage } from "natter/plugin-sdk";
import type { Api } from "./api.js";
import { isRefusedWith, Refusal } from "./errors.js";
import { escapeText } from "./render.js";
import { inThread } from "./threads.js";
import { fitsVoiceMessage, formOf } from "./upload.js";

const MAX_NONCE_LENGTH = 25;
const MAX_CUSTOM_ID_LENGTH = 100;
const MAX_LABEL_LENGTH = 80;
const BUTTONS_IN_A_ROW = 5;
const SNOWFLAKE = /^[1-9]\d{16,18}$/;

/** To Discord a thread is a channel of its own. */
export const channelOf = ({ id, threadId }: Conversation) => threadId ?? id;

/** What a send, an edit and an interaction's response have in common. Each would ping and unfurl unless told not to. */
export function bodyOf(
  { text, plain, buttons = [], mentions }: Pick<OutboundMessage, "text" | "plain" | "buttons" | "mentions">,
  linkPreview: boolean,
) {
  return {
    content: plain ? escapeText(text) : text,
    components: rowsOf(buttons),
    allowed_mentions: { parse: [], users: mentions && [...new Set(mentions)].filter((id) => SNOWFLAKE.test(id)) },
    flags: linkPreview ? 0 : MessageFlags.SuppressEmbeds,
  };
}

export class Sender {
  readonly #api: Api;
  readonly #linkPreview: boolean;

  constructor(api: Api, linkPreview: boolean) {
    this.#api = api;
    this.#linkPreview = linkPreview;
  }

  /** Someone who has never written to the bot is addressed by their own id, in place of a chat's. */
  async send(message: OutboundMessage, mayBePerson = true): Promise<{ messageId: string }> {
    const { conversation, replyToId = "", signal } = message;
    // The message that a thread hangs from is outside it.
    const isReply = SNOWFLAKE.test(replyToId) && replyToId !== conversation.threadId;
    const body = {
      ...bodyOf(message, this.#linkPreview),
      // For a few minutes, Discord answers a repeat with the message that it already has.
      nonce: createHash("sha256").update(message.id).digest("base64url").slice(0, MAX_NONCE_LENGTH),
      enforce_nonce: true,
      message_reference: isReply ? { message_id: replyToId, fail_if_not_exists: false } : undefined,
    };
    try {
      return { messageId: (await inThread(this.#api, conversation, () => this.#post(message, body))).id };
    } catch (error) {
      if (isRefusedWith(error, RESTJSONErrorCodes.UnknownChannel) && conversation.kind === "direct" && mayBePerson) {
        return this.send({ ...message, conversation: await this.#openDirectChat(conversation.id, signal) }, false);
      }
      // Replying takes a permission of its own, and some messages cannot be replied to.
      if (error instanceof Refusal && body.message_reference)
        return this.send({ ...message, replyToId: undefined }, mayBePerson);
      throw error;
    }
  }

  edit(messageId: string, message: OutboundMessage): Promise<unknown> {
    const route = Routes.channelMessage(channelOf(message.conversation), messageId);
    return this.#api.call("PATCH", route, { body: bodyOf(message, this.#linkPreview), signal: message.signal });
  }

  delete(messageId: string, conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    return this.#api.call("DELETE", Routes.channelMessage(channelOf(conversation), messageId), { signal });
  }

  showTyping(conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    const route = Routes.channelTyping(channelOf(conversation));
    return inThread(this.#api, conversation, () => this.#api.call("POST", route, { signal }));
  }

  #post(message: OutboundMessage, body: object, asVoice = fitsVoiceMessage(message)): Promise<APIMessage> {
    const { conversation, files, signal } = message;
    const request = { body: files ? formOf(body, files, asVoice) : body, signal };
    const posting = this.#api.call<APIMessage>("POST", Routes.channelMessages(channelOf(conversation)), request);
    // A voice message takes a permission of its own. Without it, the same audio goes as a file.
    return posting.catch((error) =>
      asVoice && error instanceof Refusal ? this.#post(message, body, false) : Promise.reject(error),
    );
  }

  async #openDirectChat(userId: string, signal: AbortSignal): Promise<Conversation> {
    const { id } = await this.#api.call<APIChannel>("POST", Routes.userChannels(), {
      body: { recipient_id: userId },
      signal,
    });
    return { id, kind: "direct" };
  }
}

function rowsOf(buttons: readonly Button[]): APIActionRowComponent<APIButtonComponent>[] {
  // Discord refuses a message in which two buttons do the same.
  const labels = new Map(buttons.map(({ command, label }) => [command, label]));
  const fitting = [...labels]
    .filter(([command, label]) => command.length <= MAX_CUSTOM_ID_LENGTH && label.length <= MAX_LABEL_LENGTH)
    .map(
      ([command, label]): APIButtonComponent => ({
        type: ComponentType.Button,
        style: ButtonStyle.Secondary,
        custom_id: command,
        label,
      }),
    );
  return Array.from({ length: Math.ceil(fitting.length / BUTTONS_IN_A_ROW) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: fitting.slice(row * BUTTONS_IN_A_ROW, (row + 1) * BUTTONS_IN_A_ROW),
  }));
}
