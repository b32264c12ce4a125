import { GrammyError, HttpError } from "grammy";
import { NatterError } from "natter/plugin-sdk";

const BAD_MARKUP = /parse entities|entities.too.long|entity|wrong (http )?url|unsupported url/i;

const badToken = (retryable: boolean) =>
  new NatterError(
    "Telegram refused the bot token. Check TELEGRAM_BOT_TOKEN or channels.telegram.botToken against @BotFather.",
    { code: "bad_token", retryable },
  );

export function receivingError(error: unknown): unknown {
  if (!(error instanceof GrammyError)) return transportError(error);
  if (error.error_code === 401 || error.error_code === 404) return badToken(false);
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
  if (error.error_code === 401 || error.error_code === 404) return badToken(true);
  if (![400, 403, 413].includes(error.error_code)) return temporaryError(error);
  const code = BAD_MARKUP.test(error.description) ? "markup_rejected" : "refused";
  return new NatterError(`Telegram refused a message (${error.description}).`, { code });
}

function temporaryError({ error_code, parameters }: GrammyError): NatterError {
  return new NatterError(`Telegram answered with error ${error_code}. Natter keeps trying.`, {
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
