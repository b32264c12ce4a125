import { bridge, type Platform, renderChatMarkup } from "natter/chat-sdk";
import { type Channel, type ChannelType, checkChannelOptions } from "natter/plugin-sdk";
import { type GoogleChatOptions, schema } from "./options.js";

export type { GoogleChatOptions };

/** An app in Google Chat. It needs the package `@chat-adapter/gchat`, which is loaded on first use. */
export function googlechat({ accountId, ...options }: GoogleChatOptions): Channel {
  const checked = checkChannelOptions("googlechat", schema, options);
  const { credentials, endpointUrl, workspaceAddOnServiceAccountEmail, impersonateUser, apiUrl, ...settings } = checked;
  const keys = { credentials, endpointUrl, workspaceAddOnServiceAccountEmail, impersonateUser, apiUrl };
  // Google Chat allows a write a second in a space, and 3,000 a minute in all.
  const inSpace = { perSecond: 0.9, burst: 1 };

  const platform: Platform = {
    id: "googlechat",
    name: "Google Chat",
    idShapes: {
      person: { pattern: /^users\/\d+$/, description: "a person's id, such as users/123456789012345678901" },
      group: { pattern: /^spaces\/[\w-]+$/, description: "a space's id, such as spaces/AAAAb1cD2eF" },
    },
    secrets: [credentials.private_key],
    webhookUrl: endpointUrl,
    // A whole message may have 32,000 bytes, and a character can take six of them in JSON.
    format: { maxLength: 4096, render: renderChatMarkup },
    hasOwnMarkup: true,
    features: impersonateUser ? ["check", "history"] : ["check"],
    canEdit: true,
    rates: { direct: inSpace, group: inSpace, overall: { perSecond: 40, burst: 40 } },
    load: async (logger) => (await import("./dialect.js")).loadDialect(keys, logger),
  };
  return bridge(platform, { ...settings, accountId });
}

/** What the configuration file and the command line know of Google Chat. */
export const googlechatType: ChannelType<GoogleChatOptions> = {
  id: "googlechat",
  name: "Google Chat",
  schema,
  env: {
    credentials: "GOOGLE_CHAT_CREDENTIALS",
    endpointUrl: "GOOGLE_CHAT_ENDPOINT_URL",
    workspaceAddOnServiceAccountEmail: "GOOGLE_CHAT_WORKSPACE_ADDON_SERVICE_ACCOUNT_EMAIL",
  },
  needsSection: true,
  hints: {
    credentials: "the JSON of a service account's key, on one line",
    endpointUrl: "the public address in the Chat API's configuration",
    workspaceAddOnServiceAccountEmail: "the service account that the same page shows",
  },
  afterInit: "Have the app's public address lead to /webhooks/googlechat/default.",
  unlikeOpenClaw: {
    key: "googlechat",
    reason: "Natter needs a Workspace add-on, and checks its calls against an address that OpenClaw does not keep",
  },
  create: googlechat,
};
