import { allowFromMatching, type ChannelSettings, channelSettings, credential, httpUrl } from "natter/plugin-sdk";
import { z } from "zod";

export interface GitHubOptions extends Omit<ChannelSettings, "dmPolicy"> {
  /** GitHub signs each webhook with it. */
  webhookSecret: string | undefined;
  /** A personal access token of the bot's own account. An app has the next three keys instead. */
  token?: string;
  appId?: string | number;
  /** In PEM. A line break may be written as `\n`. */
  privateKey?: string;
  installationId?: string | number;
  /** Whose comments the bot reads: `collaborators`, the default, are a repository's owners, members and collaborators. */
  commenters?: "collaborators" | "anyone";
  /** In place of `https://api.github.com`. */
  apiUrl?: string;
  /** Tells this bot apart from others on GitHub. */
  accountId?: string;
}

export const PERSON_ID = /^\d+$/;

const number = z.union([z.int(), credential.regex(/^\d+$/, { error: "must be a number." })]).optional();

export const schema = channelSettings
  .omit({ dmPolicy: true })
  .extend({
    allowFrom: allowFromMatching(PERSON_ID),
    webhookSecret: credential.meta({
      description: "What GitHub signs webhooks with",
      defaultsTo: "`GITHUB_WEBHOOK_SECRET`",
    }),
    token: credential
      .optional()
      .meta({ description: "A personal access token, in place of an app", defaultsTo: "`GITHUB_BOT_TOKEN`" }),
    appId: number.meta({ description: "The app's id", defaultsTo: "`GITHUB_APP_ID`" }),
    privateKey: z
      .string()
      .regex(/-----BEGIN [A-Z ]*PRIVATE KEY-----/, { error: "must be the contents of the app's .pem file." })
      .overwrite((key) => key.replaceAll("\\n", "\n"))
      .optional()
      .meta({ description: "The app's private key", defaultsTo: "`GITHUB_PRIVATE_KEY`" }),
    installationId: number.meta({ description: "The app's installation", defaultsTo: "`GITHUB_INSTALLATION_ID`" }),
    commenters: z
      .enum(["collaborators", "anyone"])
      .optional()
      .meta({ description: "Whose comments are answered and heard", defaultsTo: "`collaborators`" }),
    apiUrl: httpUrl.optional().meta({ description: "The address of the platform's API", defaultsTo: "the platform's" }),
  })
  .refine(({ token, appId, privateKey, installationId }) => token ?? (appId && privateKey && installationId), {
    params: { isMissing: true },
    error:
      "needs appId, privateKey and installationId (GITHUB_APP_ID, GITHUB_PRIVATE_KEY, GITHUB_INSTALLATION_ID) " +
      "for an app, or token (GITHUB_BOT_TOKEN) for an account of the bot's own.",
  });

export type Keys = Omit<z.output<typeof schema>, Exclude<keyof ChannelSettings, "allowFrom">>;
