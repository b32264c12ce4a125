import { bridge, type Platform, renderMarkdown } from "natter/chat-sdk";
import { type Channel, type ChannelType, checkChannelOptions, NatterError } from "natter/plugin-sdk";
import { schema, type TeamsOptions } from "./options.js";

export type { TeamsOptions };

const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif"];

/** A bot in Microsoft Teams. It needs the package `@chat-adapter/teams`, which is loaded on first use. */
export function teams({ accountId, ...options }: TeamsOptions): Channel {
  const { appId, appPassword, appTenantId, apiUrl, ...settings } = checkChannelOptions("teams", schema, options);
  const keys = { appId, appPassword, appTenantId, apiUrl };
  // Teams allows 7 messages in a second and 1,800 in an hour in one chat or channel, whatever its threads, and 50 a second in all.
  const inChat = { perSecond: 0.5, burst: 7 };

  const platform: Platform = {
    id: "teams",
    name: "Teams",
    idShapes: {
      person: { pattern: /^29:\S+$/, description: "a person's id, which starts with 29:" },
      group: { pattern: /^19:\S+$/, description: "the id of a chat, a channel or a team, which starts with 19:" },
    },
    secrets: [appPassword],
    // A whole message should stay within 80 KB of UTF-16.
    format: { maxLength: 20_000, render: renderMarkdown },
    hasOwnMarkup: true,
    features: ["typing", "history", "check"],
    canEdit: true,
    files: { maxBytes: 1024 * 1024 },
    maxButtons: 6,
    rates: { direct: inChat, group: inChat, overall: { perSecond: 25, burst: 25 } },
    load: async (logger) => (await import("./dialect.js")).loadDialect(keys, logger),
  };
  const channel = bridge(platform, { ...settings, accountId });

  return {
    ...channel,
    async send(message) {
      // Any other file must be uploaded to OneDrive with its reader's consent, which the adapter does not do.
      if (message.files?.some(({ mediaType }) => !PICTURE_TYPES.includes(mediaType)))
        throw new NatterError("Teams takes no files from this bot but PNG, JPEG and GIF.", { code: "refused" });
      return channel.send(message);
    },
  };
}

/** What the configuration file and the command line know of Teams. */
export const teamsType: ChannelType<TeamsOptions> = {
  id: "teams",
  name: "Microsoft Teams",
  schema,
  env: { appId: "TEAMS_APP_ID", appPassword: "TEAMS_APP_PASSWORD", appTenantId: "TEAMS_APP_TENANT_ID" },
  needsSection: true,
  hints: {
    appId: "from the Azure Bot's Configuration page",
    appPassword: "the value of a client secret, under Manage Password there",
    appTenantId: "from the Azure Bot's Configuration page",
  },
  afterInit: "Set the Azure Bot's messaging endpoint to a public address that leads to /webhooks/teams/default.",
  unlikeOpenClaw: { key: "msteams", reason: "OpenClaw knows people by their Entra ids, and Natter by their Teams ids" },
  create: teams,
};
