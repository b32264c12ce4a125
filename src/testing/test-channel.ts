import { randomUUID } from "node:crypto";
import { renderPlainText } from "../base/markdown/rich-text.js";
import type { Channel, ChannelContext } from "../core/channel/channel.js";
import type { Attachment, Button, MessageKind, OutboundFile } from "../core/channel/messages.js";
import type { ChannelSettings } from "../core/channel/settings.js";
import type { ShownFile } from "./multipart.js";

export const TEST_CHANNEL = "test";
export const TEST_OWNER = "owner";

export interface SayOptions {
  /** Any id. Defaults to `owner`, who owns the bot. To configuration, `ann` is `test:ann`. */
  from?: string;
  /** The name that the sender goes by. */
  name?: string;
  /** Says it in this group, and not in the sender's direct chat. */
  group?: string;
  /** Says it in this thread of the group or of the direct chat. Any id. */
  thread?: string;
  /** The ids of the sender's roles in that group. They count where `access` lists the group by its id. */
  roles?: string[];
  /** `false` for talk in a group that does not mention the bot. */
  addressed?: boolean;
  /** The sender's language, such as `fa`. */
  language?: string;
  /** Files to send with it. A string stands for its UTF-8. */
  attachments?: { name: string; bytes: Uint8Array | string; mediaType?: string }[];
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
  /** The ids of those whom a tool has mentioned, if it is such a message. */
  mentions?: readonly string[];
  /** If it has any, `text` is their caption. */
  files?: ShownFile[];
}

/** What `say` and `advance` give for a message: its text, under a line such as `[file: chart.png]` for each file. */
export function asRead({ text, files = [] }: SentMessage): string {
  return [...files.map(({ name }) => `[file: ${name}]`), text].filter(Boolean).join("\n");
}

async function show({ name, kind, blob }: OutboundFile): Promise<ShownFile> {
  return { name, kind, bytes: Buffer.from(await blob.arrayBuffer()) };
}

/** A channel in memory, which is open to everyone unless `access` says otherwise. */
export function testChannel(access: ChannelSettings | undefined) {
  const sent: SentMessage[] = [];
  const uploads = new Map<string, Blob>();
  let context: ChannelContext | undefined;

  const channel: Channel = {
    id: TEST_CHANNEL,
    settings: { ...(access ?? { dmPolicy: "open", groupPolicy: "open", allowFrom: ["*"] }), pacing: false },
    format: { maxLength: 100_000, render: renderPlainText },
    files: { maxBytes: 50 * 1024 * 1024, maxPerMessage: 10 },
    start(given) {
      context = given;
    },
    async send({ conversation, kind, text, buttons = [], files, mentions }) {
      sent.push({
        to: conversation.id,
        ...(conversation.threadId && { thread: conversation.threadId }),
        kind,
        text,
        buttons,
        ...(mentions && { mentions }),
        ...(files && { files: await Promise.all(files.map(show)) }),
      });
      return undefined;
    },
    download: async ({ ref }) => new Response(uploads.get(ref)),
  };

  function upload({ bytes, ...facts }: NonNullable<SayOptions["attachments"]>[number]): Attachment {
    const [ref, blob] = [randomUUID(), new Blob([Buffer.from(bytes)])];
    uploads.set(ref, blob);
    return { ...facts, ref, sizeBytes: blob.size };
  }

  async function deliver(
    text: string,
    { from = TEST_OWNER, name, group, thread, roles, addressed = true, language, attachments }: SayOptions,
    native?: true,
  ) {
    return context?.receive({
      id: randomUUID(),
      conversation: group
        ? { id: group, kind: thread ? "thread" : "group", threadId: thread }
        : { id: from, kind: "direct", threadId: thread },
      sender: { id: from, name, language, roles },
      addressed,
      native,
      attachments: attachments?.map(upload),
      text,
    });
  }

  return { channel, sent, deliver };
}
