import { type ChannelSettings, channelSettings, credential, httpUrl } from "natter";

export interface TelegramOptions extends ChannelSettings {
  /** From @BotFather. */
  botToken: string | undefined;
  /** For a self-hosted Bot API server. */
  apiRoot?: string;
  /** Tells this bot apart from others on Telegram. */
  accountId?: string;
}

export const schema = channelSettings.extend({
  botToken: credential.regex(/^\d+:[\w-]+$/, {
    error: "is not a bot token. @BotFather gives one that looks like 123456789:AbC….",
  }),
  apiRoot: httpUrl.optional(),
});
