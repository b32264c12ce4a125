import {
  DiscordAPIError,
  DiscordjsErrorCodes,
  GatewayCloseCodes,
  HTTPError,
  RateLimitError,
  RESTJSONErrorCodes,
} from "discord.js";
import { codeOf, NatterError } from "natter/plugin-sdk";

const SEE_PERMISSIONS =
  " In that channel the bot needs View Channels, Send Messages and Send Messages in Threads, and for files Attach Files.";
const ADVICE: Record<number | string, string> = {
  [RESTJSONErrorCodes.MissingAccess]: SEE_PERMISSIONS,
  [RESTJSONErrorCodes.MissingPermissions]: SEE_PERMISSIONS,
  [RESTJSONErrorCodes.ThreadLocked]: " To write in a locked thread the bot needs Manage Threads.",
};

/** These come with the status of a refusal, but pass by themselves. */
const TEMPORARY: readonly unknown[] = [
  RESTJSONErrorCodes.OpeningDirectMessagesTooFast,
  RESTJSONErrorCodes.SendMessagesHasBeenTemporarilyDisabled,
  RESTJSONErrorCodes.FeatureTemporarilyDisabledServerSide,
  RESTJSONErrorCodes.ServiceResourceIsBeingRateLimited,
  RESTJSONErrorCodes.CloudflareIsBlockingYourRequest,
  RESTJSONErrorCodes.APIResourceOverloaded,
];

export const NO_MESSAGE_CONTENT =
  "Message Content Intent is off, so the bot carries on with mentions, direct messages and slash commands alone. " +
  "To let it read the rest, turn that on at the Developer Portal's Bot page, and start Natter again.";

const badToken = (retryable: boolean) =>
  new NatterError(
    "Discord refused the bot token. Check DISCORD_BOT_TOKEN or channels.discord.token against the Developer Portal.",
    { code: "bad_token", retryable },
  );

export const unreachable = (reason: string) =>
  new NatterError(
    `Cannot reach Discord (${reason}). Check the network and channels.discord.apiRoot. Natter keeps trying.`,
    { code: "unreachable", retryable: true },
  );

const unavailable = (error: number | string) =>
  new NatterError(`Discord answered with error ${error}. Natter keeps trying.`, {
    code: "unavailable",
    retryable: true,
  });

export const tooManyRefusals = () =>
  new NatterError(
    "Discord has refused so many requests that it would soon ban this address, so Natter waits up to ten minutes. Check the bot's token and permissions.",
    { code: "too_many_refusals", retryable: true },
  );

/** Discord understood a request and will not carry it out. */
export class Refusal extends NatterError {
  readonly discordCode: number | string;

  constructor({ code, message }: DiscordAPIError) {
    super(`Discord refused a request (${message.replaceAll("\n", ": ")}).${ADVICE[code] ?? ""}`, { code: "refused" });
    this.discordCode = code;
  }
}

export const isRefusedWith = (error: unknown, code: number) => error instanceof Refusal && error.discordCode === code;

export function nothingIfRefused(error: unknown): undefined {
  if (!(error instanceof Refusal)) throw error;
}

/** The SDK's error is not kept as the cause, as it holds the text that was sent and perhaps an interaction's token. */
export function explain(error: unknown): NatterError {
  if (error instanceof NatterError) return error;
  if (error instanceof RateLimitError) {
    // A 429 that names no time, as from a proxy, is backed off from as an outage is.
    if (error.retryAfter === 0) return unavailable(429);
    const retryAfterMs = Math.max(error.retryAfter, error.timeToReset, 1);
    return new NatterError("Discord asked for a pause.", { code: "rate_limited", retryable: true, retryAfterMs });
  }
  // The reply is not at fault, so it waits for a token that works.
  if (error instanceof DiscordAPIError && error.status === 401) return badToken(true);
  if (error instanceof DiscordAPIError && TEMPORARY.includes(error.code)) return unavailable(error.code);
  // A refusal without one of Discord's codes comes from something on the way there.
  if (error instanceof DiscordAPIError && (error.code || error.status === 413)) return new Refusal(error);
  if (error instanceof DiscordAPIError || error instanceof HTTPError) return unavailable(error.status);
  return unreachable(codeOf(error) ?? "no usable answer");
}

export function loginError(error: unknown): NatterError {
  return codeOf(error) === DiscordjsErrorCodes.TokenInvalid ? badToken(false) : explain(error);
}

/** For the codes after which Discord says not to connect again. */
export function closingError(code: number): NatterError {
  if (code === GatewayCloseCodes.AuthenticationFailed) return badToken(false);
  return new NatterError(`Discord closed the connection for good (${GatewayCloseCodes[code]}).`, {
    code: "gateway_closed",
    // Starting again asks Discord how many shards it wants now.
    retryable: code === GatewayCloseCodes.ShardingRequired,
  });
}
