import { randomUUID } from "node:crypto";
import { renderPlainText } from "../base/markdown/rich-text.js";
import type { Channel, ChannelContext } from "../core/channel/channel.js";
import type { Button, MessageKind } from "../core/channel/messages.js";
import type { ChannelSettings } from "../core/channel/settings.js";

export const TEST_CHANNEL = "test";
export const TEST_OWNER = "owner";

export interface SayOptions {
  /** Any id. Defaults to `owner`, who owns the bot. To configuration, `ann` is `test:ann`. */
  from?: string;
  /** Says it in this group, and not in the sender's direct chat. */
  group?: string;
  /** Says it in this thread of the group or of the direct chat. Any id. */
  thread?: string;
  /** `false` for talk in a group that does not mention the bot. */
  addressed?: boolean;
  /** The sender's language, such as `fa`. */
  language?: string;
}

export interface SentMessage {
  /** The id of the person or the group. */
  to: string;
  /** Only if it was sent in one. */
  thread?: string;
  kind: MessageKind;
  /** Without markup. */
  text: string;
  buttons: readonly Button[];
}

/** A channel in memory, which is open to everyone unless `access` says otherwise. */
export function testChannel(access: ChannelSettings | undefined) {
  const sent: SentMessage[] = [];
  let context: ChannelContext | undefined;

  const channel: Channel = {
    id: TEST_CHANNEL,
    settings: { ...(access ?? { dmPolicy: "open", groupPolicy: "open", allowFrom: ["*"] }), pacing: false },
    format: { maxLength: 100_000, render: renderPlainText },
    start(given) {
      context = given;
    },
    send: ({ conversation, kind, text, buttons = [] }) =>
      void sent.push({
        to: conversation.id,
        ...(conversation.threadId && { thread: conversation.threadId }),
        kind,
        text,
        buttons,
      }),
  };

  async function deliver(text: string, { from = TEST_OWNER, group, thread, addressed = true, language }: SayOptions) {
    await context?.receive({
      id: randomUUID(),
      conversation: group
        ? { id: group, kind: thread ? "thread" : "group", threadId: thread }
        : { id: from, kind: "direct", threadId: thread },
      sender: { id: from, language },
      addressed,
      text,
    });
  }

  return { channel, sent, deliver };
}
