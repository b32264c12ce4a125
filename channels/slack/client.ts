import type { types, webApi } from "@slack/bolt";
import { type Button, type Conversation, type OutboundMessage, Recent } from "natter/plugin-sdk";
import { isNotAMember, refusalOf, sendingError } from "./errors.js";
import type { Press } from "./payloads.js";
import { escapeText, type Rendered } from "./render.js";
import { REQUEST_TIMEOUT_MS } from "./sdk.js";
import { locate } from "./streams.js";
import { blocksWithTable, hasTable } from "./table.js";
import { upload } from "./upload.js";

const MAX_LABEL_LENGTH = 75;
const MAX_VALUE_LENGTH = 2000;
const TIMESTAMP = /^\d{10}\.\d{6}$/;
const NO_THREAD_HERE = /^(cannot_reply_to_message|restricted_action_non_threadable_channel)$/;

// Slack would otherwise turn a bare "@here" in the text of an edit into a mention.
const INERT = { parse: "none", link_names: false } as const;

/** Everything that the bot says in Slack. */
export class Client {
  /** By the id of a command or a press: where it can be answered even in a chat that the bot is not in. */
  readonly responseUrls = new Recent<string>();
  readonly #api: webApi.WebClient;
  readonly #linkPreview: boolean;

  constructor(api: webApi.WebClient, linkPreview = false) {
    this.#api = api;
    this.#linkPreview = linkPreview;
  }

  async send(message: OutboundMessage): Promise<{ messageId?: string }> {
    if (message.files) {
      await upload(
        this.#api,
        message,
        message.text === "" ? undefined : contentOf({ ...message, content: undefined }).blocks,
      );
      return {};
    }
    const { conversation, replyToId = "", causeId = "" } = message;
    // A thread is Slack's only kind of reply. This one shows in the chat too, where the rest of the answer goes.
    const isReply = conversation.threadId === undefined && TIMESTAMP.test(replyToId);
    try {
      const { channel, ts } = await this.#api.chat.postMessage({
        channel: conversation.id,
        ...(isReply ? { thread_ts: replyToId, reply_broadcast: true } : { thread_ts: conversation.threadId }),
        ...contentOf(message),
        ...INERT,
        mrkdwn: false,
        unfurl_links: this.#linkPreview,
        unfurl_media: this.#linkPreview,
      });
      // What was sent to a user's id can be changed only under the id of the chat that it went to.
      return { messageId: `${channel} ${ts}` };
    } catch (error) {
      const failure = sendingError(error);
      if (!failure.retryable && hasTable(message)) return this.send({ ...message, content: undefined });
      if (isReply && failure.code === "refused") return this.send({ ...message, replyToId: undefined });
      if (conversation.threadId && NO_THREAD_HERE.test(refusalOf(error) ?? ""))
        return this.send({ ...message, conversation: { ...conversation, threadId: undefined }, replyToId: undefined });

      const responseUrl = isNotAMember(error) && this.responseUrls.get(causeId);
      if (responseUrl && (await respond(responseUrl, message))) return {};
      throw failure;
    }
  }

  edit(messageId: string, message: OutboundMessage): Promise<unknown> {
    return explained(this.#api.chat.update({ ...locate(messageId), ...contentOf(message), ...INERT }));
  }

  delete(messageId: string): Promise<unknown> {
    return explained(this.#api.chat.delete(locate(messageId)));
  }

  /** Slack replaces all of a message's blocks at once. A press on a message that only one person sees brings none. */
  async removeButtons({ channel, message: { ts, text, blocks } = {} }: Press): Promise<void> {
    if (!channel || !ts || !blocks) return;
    const kept = blocks.flatMap(({ type, ...block }) => (type && type !== "actions" ? { type, ...block } : []));
    await this.#api.chat.update({ channel: channel.id, ts, text, blocks: kept, ...INERT });
  }

  /** Shows a text to one person only. */
  whisper(user: string, { id: channel, threadId }: Conversation, text: string): Promise<unknown> {
    return explained(this.#api.chat.postEphemeral({ channel, user, thread_ts: threadId, text: escapeText(text) }));
  }
}

function contentOf({
  text,
  plain,
  content,
  buttons = [],
}: OutboundMessage): Pick<Rendered, "text"> & Partial<Rendered> {
  if (plain) return { text: escapeText(text) };
  const rendered: Rendered = JSON.parse(text);
  const blocks = (content && blocksWithTable(content)) ?? rendered.blocks;
  return { ...rendered, blocks: [...blocks, ...actionsOf(buttons)] };
}

function actionsOf(buttons: readonly Button[]): types.ActionsBlock[] {
  const elements = buttons
    .filter(({ label, command }) => label.length <= MAX_LABEL_LENGTH && command.length <= MAX_VALUE_LENGTH)
    .map(
      ({ label, command }, i): types.Button => ({
        type: "button",
        action_id: `choice-${i}`,
        text: { type: "plain_text", text: label, emoji: false },
        value: command,
      }),
    );
  return elements.length > 0 ? [{ type: "actions", elements }] : [];
}

/** Answers only the person who asked. Resolves with whether Slack took the answer. */
function respond(url: string, message: OutboundMessage): Promise<boolean> {
  return fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...contentOf(message), response_type: "ephemeral", replace_original: false }),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).then(
    ({ ok }) => ok,
    () => false,
  );
}

function explained<T>(call: Promise<T>): Promise<T> {
  return call.catch((error) => Promise.reject(sendingError(error)));
}
