import { allowFromMatching, type ChannelSettings, channelSettings, credential, httpUrl } from "natter/plugin-sdk";

export interface TelegramOptions extends ChannelSettings {
  /** From @BotFather. */
  botToken: string | undefined;
  /** For a self-hosted Bot API server. */
  apiRoot?: string;
  /** The public address that leads to this bot's webhook. With it, Natter does not poll. */
  webhookUrl?: string;
  /** What Telegram proves itself with. Left out, it is derived from the token. */
  webhookSecret?: string;
  /** Tells this bot apart from others on Telegram. */
  accountId?: string;
}

export const schema = channelSettings.extend({
  allowFrom: allowFromMatching(/^(telegram:)?-?\d+$/),
  botToken: credential
    .regex(/^\d+:[\w-]+$/, {
      error: "is not a bot token. @BotFather gives one that looks like 123456789:AbC….",
    })
    .meta({ description: "From @BotFather", defaultsTo: "`TELEGRAM_BOT_TOKEN`" }),
  apiRoot: httpUrl.optional().meta({ description: "The address of the platform's API", defaultsTo: "the platform's" }),
  webhookUrl: httpUrl.optional().describe("The public address of this bot's webhook. With it, Natter does not poll"),
  webhookSecret: credential
    .regex(/^[\w-]{16,256}$/, { error: "must be 16 to 256 letters, digits, _ and -." })
    .optional()
    .meta({ description: "What Telegram proves itself with", defaultsTo: "derived from the token" }),
});
