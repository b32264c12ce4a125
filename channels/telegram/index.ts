import { type Channel, type ChannelType, checkChannelOptions, defineChannel, lazily } from "natter/plugin-sdk";
import { schema, type TelegramOptions } from "./options.js";
import { format } from "./render.js";

export type { TelegramOptions };

/** A Telegram bot, by long polling or by webhook. grammY is loaded on first use. */
export function telegram({ accountId, ...options }: TelegramOptions): Channel {
  const { botToken, apiRoot, webhookUrl, webhookSecret, ...settings } = checkChannelOptions(
    "telegram",
    schema,
    options,
  );
  const client = lazily(
    async () => new (await import("./client.js")).Client({ botToken, apiRoot, linkPreview: settings.linkPreview }),
  );
  const { groupPolicy = "allowlist", groups = {} } = settings;
  const servesGroups = groupPolicy === "allowlist" ? Object.keys(groups).length > 0 : groupPolicy === "open";
  let receiving = new AbortController();

  return defineChannel({
    id: "telegram",
    accountId,
    settings,
    idShapes: {
      person: { pattern: /^[1-9]\d*$/, description: "a person's id, such as 123456789" },
      group: { pattern: /^-[1-9]\d*$/, description: "a group's id with no topic, such as -1001234567890" },
      role: { pattern: /^admin$/, description: "admin, which is the only role there" },
    },
    // An anonymous admin or a channel speaks under a chat's id.
    personIdShape: /^-?\d+$/,
    format,
    files: { maxBytes: 50 * 1024 * 1024, maxPerMessage: 10, maxCaptionLength: 1024 },
    webhookUrl,
    secrets: webhookSecret ? [botToken, webhookSecret] : [botToken],
    // With their bursts, these stay within 20 a minute in a group and 30 a second in all.
    rates: {
      direct: { perSecond: 1, burst: 5 },
      group: { perSecond: 17 / 60, burst: 3 },
      overall: { perSecond: 25, burst: 5 },
    },

    async start(context) {
      receiving = new AbortController();
      const { signal } = receiving;
      const [{ startReceiving }, { api }] = await Promise.all([import("./receive.js"), client()]);
      await startReceiving(api, context, { webhookUrl, webhookSecret, servesGroups, signal });
    },
    stop: () => receiving.abort(),
    check: async (signal) => (await client()).check(signal),
    checkGroups: async (signal) => (await client()).checkGroups(signal),

    send: async (message) => (await client()).send(message),
    download: async (attachment, signal) => (await client()).download(attachment, signal),
    rolesOf: async (query) => (await client()).roles.of(query),
    showTyping: async (conversation, signal) => (await client()).showTyping(conversation, signal),
    preview: {
      isAvailable: ({ kind }) => kind === "direct",
      show: async (preview) => (await client()).showPreview(preview),
      clear: async (conversation, signal) => (await client()).clearPreview(conversation, signal),
    },
    drafts: {
      edit: async (messageId, message) => (await client()).edit(messageId, message),
      delete: async (messageId, conversation, signal) => (await client()).delete(messageId, conversation, signal),
    },
  });
}

const OLD_WEBHOOK = "that webhook leads to OpenClaw, so Natter polls.";

/** What the configuration file and the command line know of Telegram. */
export const telegramType: ChannelType<TelegramOptions> = {
  id: "telegram",
  name: "Telegram",
  schema,
  env: { botToken: "TELEGRAM_BOT_TOKEN" },
  hints: { botToken: "from @BotFather" },
  notInherited: ["webhookUrl", "webhookSecret"],
  openClaw: {
    groupsKey: "groups",
    groupId: /^-?\d+$/,
    allowFromLimitsGroups: true,
    aliases: ["tg"],
    leftOut: { webhookUrl: OLD_WEBHOOK, webhookSecret: OLD_WEBHOOK },
  },
  create: telegram,
};
