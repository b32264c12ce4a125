import { type ChannelSettings, channelSettings, credential, httpUrl } from "natter/plugin-sdk";
import { z } from "zod";

export interface SlackOptions extends ChannelSettings {
  /** From the app's OAuth & Permissions page. It starts with `xoxb-`. */
  botToken: string | undefined;
  /** For Socket Mode, which needs no public address. It starts with `xapp-`. */
  appToken?: string;
  /** For HTTP, which is used when there is no `appToken`. */
  signingSecret?: string;
  /** In place of `https://slack.com/api`. */
  apiRoot?: string;
  /** Answers each direct message in a new thread, where an agent's status, Stop button and streams show. */
  threadPerQuestion?: boolean;
  /** Tells this bot apart from others on Slack. */
  accountId?: string;
}

export const schema = channelSettings
  .extend({
    botToken: credential
      .regex(/^xoxb-\S+$/, {
        error: "is not a bot token. The app's OAuth & Permissions page has one that starts with xoxb-.",
      })
      .meta({ description: "The `xoxb-` token", defaultsTo: "`SLACK_BOT_TOKEN`" }),
    appToken: credential
      .regex(/^xapp-\S+$/, {
        error: "is not an app-level token. The app's Basic Information page makes one that starts with xapp-.",
      })
      .optional()
      .meta({ description: "The `xapp-` token, for Socket Mode", defaultsTo: "`SLACK_APP_TOKEN`" }),
    signingSecret: credential.optional().meta({
      description: "For HTTP, which is used when there is no `appToken`",
      defaultsTo: "`SLACK_SIGNING_SECRET`",
    }),
    apiRoot: httpUrl
      .optional()
      .meta({ description: "The address of the platform's API", defaultsTo: "the platform's" }),
    threadPerQuestion: z
      .boolean()
      .optional()
      .meta({ description: "Answers each direct message in a new thread", defaultsTo: "`false`" }),
  })
  .refine(({ appToken, signingSecret }) => appToken ?? signingSecret, {
    params: { isMissing: true },
    error:
      "needs appToken (SLACK_APP_TOKEN) for Socket Mode, or signingSecret (SLACK_SIGNING_SECRET) for HTTP. " +
      "Both are on the app's Basic Information page.",
  });
