import {
  type Channel,
  type ChannelSettings,
  channelSettings,
  checkChannelOptions,
  defineChannel,
  lazily,
} from "natter/plugin-sdk";
import type { ChatSdkAdapter } from "./adapter.js";
import { renderMarkdown } from "./markup.js";
import type { Abilities, Platform } from "./platform.js";

export type { ChatSdkAdapter, SdkLogger, SdkMessage } from "./adapter.js";
export { renderChatMarkup, renderMarkdown } from "./markup.js";
export { importPeer } from "./peer.js";
export type { Abilities, Dialect, Happening, Platform, Reaction, Thumb } from "./platform.js";

/** Some adapters cut off what is too long, and none tells its limit. */
const DEFAULT_MAX_LENGTH = 1000;

export interface ChatSdkSettings extends ChannelSettings, Abilities {
  /** How configuration names the channel and its people. Defaults to the adapter's name. */
  id?: string;
  /** Tells this bot apart from others on the same platform. */
  accountId?: string;
  /** The most UTF-16 units of Markdown in one message. Defaults to 1,000. */
  maxLength?: number;
}

/**
 * Makes a channel of an adapter of the Vercel Chat SDK. Its webhook is `/webhooks/<id>/<accountId>`.
 *
 * @example
 * const channel = chatSdk(createTelegramAdapter({ mode: "webhook" }), { maxLength: 2000, canEdit: true });
 */
export function chatSdk(adapter: ChatSdkAdapter, settings: ChatSdkSettings = {}): Channel {
  const { id = adapter.name, accountId, maxLength = DEFAULT_MAX_LENGTH, ...rest } = settings;
  const { rates, secrets, commandPrefix, isPublic, canEdit, files, ...more } = rest;
  const { maxButtons, maxButtonTextLength, replyWindowMs, ...access } = more;
  const platform: Platform = {
    ...{ rates, secrets, commandPrefix, isPublic, canEdit, files, maxButtons, maxButtonTextLength, replyWindowMs },
    id,
    name: adapter.name,
    format: { maxLength, render: renderMarkdown },
    features: [
      "typing",
      ...(adapter.reply ? (["replies"] as const) : []),
      ...(adapter.persistThreadHistory ? [] : (["history"] as const)),
    ],
    load: async () => ({ adapter }),
  };
  return bridge(platform, { ...checkChannelOptions(id, channelSettings, access), accountId });
}

/** `chatSdk` for a platform that is described in full, and whose adapter is loaded on first use. */
export function bridge(
  platform: Platform,
  { accountId, ...settings }: ChannelSettings & { accountId?: string },
): Channel {
  const { id, idShapes, webhookUrl, format, files, rates, secrets, commandPrefix, isPublic, features } = platform;
  const link = lazily(async () => new (await import("./link.js")).Link(platform));

  return defineChannel({
    ...{ id, accountId, settings, idShapes, webhookUrl, format, files, rates, secrets, commandPrefix, isPublic },
    personIdShape: idShapes?.person.pattern,
    usesWebhook: true,
    start: async (context) => (await link()).start(context),
    stop: async () => (await link()).stop(),
    send: async (message) => (await link()).send(message),
    download: async (attachment, signal) => (await link()).download(attachment, signal),
    canReply: () => features.includes("replies"),
    ...(features.includes("check") && { check: async (signal) => (await link()).check(signal) }),
    ...(features.includes("history") && { readThread: async (query) => (await link()).readThread(query) }),
    ...(features.includes("typing") && {
      showTyping: async (conversation) => (await link()).showTyping(conversation),
      pacesTyping: platform.typingLastsMs !== undefined,
    }),
    ...(features.includes("backfill") && {
      fetchMissed: async (query) => (await link()).fetchMissed(query),
      async *findConversations(query) {
        yield* (await link()).findConversations(query);
      },
    }),
    ...(platform.canEdit && {
      drafts: {
        edit: async (messageId, message) => (await link()).edit(messageId, message),
        delete: async (messageId, conversation) => (await link()).delete(messageId, conversation),
      },
    }),
  });
}
