import { webApi } from "@slack/bolt";
import { NatterError } from "natter/plugin-sdk";
import { HOW_TO_ADD_SCOPES } from "./scopes.js";

const BAD_TOKEN =
  /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type|accesslimited)$/;
const BAD_MARKUP = /^(invalid_blocks|invalid_blocks_format|msg_blocks_too_long|msg_too_long)$/;
const NOT_A_MEMBER = /^(channel_not_found|not_in_channel)$/;
const TEMPORARY = new Set([
  "fatal_error",
  "internal_error",
  "message_limit_exceeded",
  "org_login_required",
  "rate_limited",
  "ratelimited",
  "request_timeout",
  "service_unavailable",
  "team_added_to_org",
]);

const BOT_TOKEN = {
  name: "bot token",
  check: "Check SLACK_BOT_TOKEN or channels.slack.botToken against the app's OAuth & Permissions page.",
  addScope: HOW_TO_ADD_SCOPES,
};
const APP_TOKEN = {
  name: "app-level token",
  check: "Check SLACK_APP_TOKEN or channels.slack.appToken against the app's Basic Information page.",
  addScope: "Make a token with that scope on the app's Basic Information page.",
};

/** An event cannot be read just now. It is left unacknowledged, so Slack sends it again: at once, and after 1 and 5 minutes. */
export class NotYet extends NatterError {
  constructor(message: string) {
    super(message, { code: "unavailable", retryable: true });
  }
}

/** Slack's own word for why it refused a call, such as `channel_not_found`. */
export function refusalOf(error: unknown): string | undefined {
  // The SDK puts any answer that is not JSON here too, such as a proxy's error page.
  return error instanceof webApi.WebAPIPlatformError ? /^\w{1,80}$/.exec(error.data.error ?? "")?.[0] : undefined;
}

/** Of a private chat that the app is not in, Slack says that there is none. */
export function isNotAMember(error: unknown): boolean {
  return NOT_A_MEMBER.test(refusalOf(error) ?? "");
}

/** A reply is not at fault for a bad token or a missing scope, so it waits until that is mended. */
export function sendingError(error: unknown): NatterError {
  return explain(error, BOT_TOKEN, true);
}

export function readingError(error: unknown): NatterError {
  return explain(error, BOT_TOKEN, false);
}

export function socketError(error: unknown): NatterError {
  return explain(error, APP_TOKEN, false);
}

/** The SDK's error is never kept as the cause, as it can hold a message. */
function explain(error: unknown, token: typeof BOT_TOKEN, waitsForSetUp: boolean): NatterError {
  const reason = refusalOf(error);
  if (reason === undefined || TEMPORARY.has(reason)) return temporaryError(error);

  if (BAD_TOKEN.test(reason)) {
    const message = `Slack refused the ${token.name} (${reason}). ${token.check}`;
    return new NatterError(message, { code: "bad_token", retryable: waitsForSetUp });
  }
  if (reason === "missing_scope" && error instanceof webApi.WebAPIPlatformError && "needed" in error.data) {
    const message = `Slack's ${token.name} lacks the scope ${error.data.needed}. ${token.addScope}`;
    return new NatterError(message, { code: "missing_scope", retryable: waitsForSetUp });
  }
  const advice = reason === "not_in_channel" ? " Invite the app to that channel." : "";
  const code = BAD_MARKUP.test(reason) ? "markup_rejected" : "refused";
  return new NatterError(`Slack refused a request (${reason}).${advice}`, { code });
}

function temporaryError(error: unknown): NatterError {
  if (error instanceof webApi.WebAPIRateLimitedError) {
    const retryAfterMs = Math.max(1, error.retryAfter) * 1000;
    return new NatterError("Slack asked for a pause.", { code: "rate_limited", retryable: true, retryAfterMs });
  }
  const answer = error instanceof webApi.WebAPIHTTPError ? `error ${error.statusCode}` : refusalOf(error);
  if (answer) {
    return new NatterError(`Slack answered with ${answer}. Natter keeps trying.`, {
      code: "unavailable",
      retryable: true,
    });
  }
  return new NatterError(
    `Cannot reach Slack (${networkCode(error)}). Check the network and channels.slack.apiRoot. Natter keeps trying.`,
    { code: "unreachable", retryable: true },
  );
}

function networkCode(error: unknown): string {
  if (!(error instanceof Error)) return "no usable answer";
  return "code" in error && /^E[A-Z_]+$/.test(String(error.code)) ? String(error.code) : networkCode(error.cause);
}
