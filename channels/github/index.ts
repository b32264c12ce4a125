import { bridge, type Platform, renderMarkdown } from "natter/chat-sdk";
import { type Channel, type ChannelType, checkChannelOptions } from "natter/plugin-sdk";
import { type GitHubOptions, PERSON_ID, schema } from "./options.js";

export type { GitHubOptions };

/** A bot in issues and pull requests. It needs the package `@chat-adapter/github`, which is loaded on first use. */
export function github({ accountId, ...options }: GitHubOptions): Channel {
  const checked = checkChannelOptions("github", schema, options);
  const { webhookSecret, token, appId, privateKey, installationId, commenters, apiUrl, ...settings } = checked;
  const { allowFrom, groups = {} } = settings;
  const keys = { webhookSecret, token, appId, privateKey, installationId, commenters, apiUrl, allowFrom };

  const platform: Platform = {
    id: "github",
    name: "GitHub",
    idShapes: {
      person: { pattern: PERSON_ID, description: "a person's number, which /whoami tells" },
      group: { pattern: /^[a-z\d_-]+\/[a-z\d._-]+$/, description: "a repository in lower case, such as acme/widgets" },
      server: { pattern: /^[a-z\d_-]+$/, description: "the owner of repositories, such as acme" },
    },
    // One app can have several installations.
    secrets: [token ?? `${installationId}:${privateKey}`, webhookSecret, ...(privateKey ? [privateKey] : [])],
    isPublic: true,
    // A comment may have 65,536 characters.
    format: { maxLength: 60_000, render: renderMarkdown },
    hasOwnMarkup: true,
    features: ["history", "backfill", "check"],
    maxButtons: 0,
    // GitHub allows 80 comments in a minute, and 500 in an hour.
    rates: { overall: { perSecond: 450 / 3600, burst: 50 } },
    load: async (logger) => (await import("./dialect.js")).loadDialect(keys, logger),
  };
  // GitHub's names are the same in any letter case.
  const repositories = Object.entries(groups).map(([name, group]) => [name.toLowerCase(), group]);
  return bridge(platform, { ...settings, dmPolicy: "disabled", groups: Object.fromEntries(repositories), accountId });
}

/** What the configuration file and the command line know of GitHub. */
export const githubType: ChannelType<GitHubOptions> = {
  id: "github",
  name: "GitHub",
  schema,
  env: {
    webhookSecret: "GITHUB_WEBHOOK_SECRET",
    appId: "GITHUB_APP_ID",
    installationId: "GITHUB_INSTALLATION_ID",
    privateKey: "GITHUB_PRIVATE_KEY",
    // GITHUB_TOKEN is often set, to a token that is not meant for a bot.
    token: "GITHUB_BOT_TOKEN",
  },
  needsSection: true,
  hints: {
    webhookSecret: "any text that you make up, and give GitHub with the webhook",
    appId: "from the app's settings",
    installationId: "the number that ends the address of the app's installation",
    privateKey: "the app's .pem file on one line, with \\n for each line break",
    token: "only if there is no app",
  },
  afterInit:
    "Give GitHub a public address that leads to /webhooks/github/default, and list a repository under channels.github.groups.",
  create: github,
};
