import { GrammyError, HttpError } from "grammy/web";
import { NatterError } from "natter/plugin-sdk";

const BAD_MARKUP = /parse entities|too.long|entity|wrong (http )?url|unsupported url/i;

const CHECK_TOKEN = "Check TELEGRAM_BOT_TOKEN or channels.telegram.botToken against @BotFather";
/** By status. A server that is no Bot API at all answers 404 too. */
const BAD_TOKEN: Record<number, string> = {
  401: `Telegram refused the bot token. ${CHECK_TOKEN}.`,
  404: `Telegram refused the bot token. ${CHECK_TOKEN}, and channels.telegram.apiRoot if it is set.`,
};

export function receivingError(error: unknown): unknown {
  if (!(error instanceof GrammyError)) return transportError(error);
  const badToken = BAD_TOKEN[error.error_code];
  if (badToken) return new NatterError(badToken, { code: "bad_token" });
  if (error.error_code === 400 && error.method === "setWebhook") {
    const message = `Telegram refused channels.telegram.webhookUrl (${error.description}). Natter keeps trying.`;
    return new NatterError(message, { code: "bad_webhook", retryable: true });
  }
  if (error.error_code !== 409) return temporaryError(error);
  return new NatterError("Another program is reading this bot's messages. Stop it, or give this one its own token.", {
    code: "conflict",
    retryable: true,
  });
}

export function sendingError(error: unknown): unknown {
  if (!(error instanceof GrammyError)) return transportError(error);
  // The reply is not at fault, so it waits for a token that works.
  const badToken = BAD_TOKEN[error.error_code];
  if (badToken) return new NatterError(badToken, { code: "bad_token", retryable: true });
  if (![400, 403, 413].includes(error.error_code)) return temporaryError(error);
  const code = isBadMarkup(error) ? "markup_rejected" : "refused";
  return new NatterError(`Telegram refused a message (${error.description}).`, { code });
}

/** "Request Entity Too Large" is about a file. */
export const isBadMarkup = ({ error_code, description }: GrammyError) =>
  error_code !== 413 && BAD_MARKUP.test(description);

export function explained<T>(call: Promise<T>): Promise<T> {
  return call.catch((error) => Promise.reject(sendingError(error)));
}

function temporaryError({ error_code, description, parameters }: GrammyError): NatterError {
  // Such as "Logged out", from a bot that was moved to a server of its own.
  const reason = error_code === 400 ? ` (${description})` : "";
  return new NatterError(`Telegram answered with error ${error_code}${reason}. Natter keeps trying.`, {
    code: error_code === 429 ? "rate_limited" : "unavailable",
    retryable: true,
    retryAfterMs: parameters.retry_after === undefined ? undefined : parameters.retry_after * 1000,
  });
}

/** The inner error is not kept as the cause, as its message holds the URL and so the token. */
function transportError(error: unknown): unknown {
  if (!(error instanceof HttpError)) return error;
  const inner = error.error instanceof Error ? error.error : undefined;
  const reason = inner && "code" in inner && inner.code ? String(inner.code) : "no usable answer";
  return new NatterError(
    `Cannot reach Telegram (${reason}). Check the network and channels.telegram.apiRoot. Natter keeps trying.`,
    {
      code: "unreachable",
      retryable: true,
    },
  );
}

export const PRIVACY_MODE =
  "Privacy mode is on, so Telegram does not pass on mentions, or what is said around them, in a group where the bot is not an admin. " +
  "Send /setprivacy to @BotFather, choose Disable, and add the bot to the group again.";
