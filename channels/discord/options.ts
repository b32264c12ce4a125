import { type ChannelSettings, channelSettings, credential, httpUrl } from "natter/plugin-sdk";
import { z } from "zod";

export interface DiscordOptions extends ChannelSettings {
  /** From the Bot page of Discord's Developer Portal. */
  token: string | undefined;
  /** For a proxy. It stands in for `https://discord.com/api`. */
  apiRoot?: string;
  /** Answers each mention in a text channel in a new thread under it. */
  threadPerQuestion?: boolean;
  /** Tells this bot apart from others on Discord. */
  accountId?: string;
}

export const schema = channelSettings.extend({
  token: credential
    .regex(/^[\w-]+\.[\w-]+\.[\w-]+$/, {
      error: "is not a bot token, which is three parts joined by dots. Get one from the Developer Portal's Bot page.",
    })
    .meta({ description: "From the Developer Portal's Bot page", defaultsTo: "`DISCORD_BOT_TOKEN`" }),
  apiRoot: httpUrl.optional().meta({ description: "The address of the platform's API", defaultsTo: "the platform's" }),
  threadPerQuestion: z
    .boolean()
    .optional()
    .meta({ description: "Answers each mention in a text channel in a new thread", defaultsTo: "`false`" }),
});
