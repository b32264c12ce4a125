/** Each scope that the bot token needs, and what for. */
export const SCOPES: Record<string, string> = {
  "app_mentions:read": "see the mention that invites it to a channel",
  "channels:history": "read public channels",
  "chat:write": "reply",
  commands: "take /natter",
  "files:read": "open attachments",
  "files:write": "send files",
  "groups:history": "read private channels",
  "im:history": "read direct messages",
  "mpim:history": "read group direct messages",
  "reactions:write": "show that it is at work",
  "users:read": "learn people's names",
};

/** Slack gives this to an app that is declared an agent. An app does without it, and without `reactions:read`. */
export const AGENT_SCOPE = "assistant:write";

export const HOW_TO_ADD_SCOPES = "Add what is missing on the app's OAuth & Permissions page, and reinstall the app.";

export function describeMissingScopes(granted: readonly string[]): string | undefined {
  const missing = Object.entries(SCOPES).filter(([scope]) => !granted.includes(scope));
  const list = missing.map(([scope, use]) => `${scope} (to ${use})`).join(", ");
  return list ? `The Slack app lacks ${list}. ${HOW_TO_ADD_SCOPES}` : undefined;
}
