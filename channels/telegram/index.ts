import { type Channel, type ChannelType, checkChannelOptions, defineChannel } from "natter";
import type { Connection } from "./connection.js";
import { schema, type TelegramOptions } from "./options.js";
import { format } from "./render.js";

export type { TelegramOptions };

/** A Telegram bot, by long polling. grammY is loaded when it starts. */
export function telegram({ accountId, ...options }: TelegramOptions): Channel {
  const { botToken, apiRoot, ...settings } = checkChannelOptions("telegram", schema, options);
  let loading: Promise<Connection> | undefined;
  const connection = () =>
    (loading ??= import("./connection.js").then(
      ({ Connection }) => new Connection({ botToken, apiRoot, linkPreview: settings.linkPreview ?? false }),
    ));

  return defineChannel({
    id: "telegram",
    accountId,
    settings,
    format,
    secrets: [botToken],
    rates: {
      direct: { perSecond: 1, burst: 5 },
      group: { perSecond: 17 / 60, burst: 3 },
      overall: { perSecond: 25, burst: 5 },
    },
    start: async (context) => (await connection()).start(context),
    stop: async () => (await connection()).stop(),
    send: async (message) => (await connection()).send(message),
    showTyping: async (conversation, signal) => (await connection()).showTyping(conversation, signal),
    preview: {
      isAvailable: ({ kind }) => kind === "direct",
      show: async (preview) => (await connection()).showDraft(preview),
    },
  });
}

/** Lets the configuration file make Telegram channels. */
export const telegramType: ChannelType<TelegramOptions> = {
  id: "telegram",
  schema,
  env: { botToken: "TELEGRAM_BOT_TOKEN" },
  create: telegram,
};
