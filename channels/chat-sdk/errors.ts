import { codeOf, head, messageOf, NatterError } from "natter/plugin-sdk";
import { z } from "zod";

const MAX_REASON_LENGTH = 300;
/** For a refusal that speaks of a rate limit and names no pause. */
const UNSTATED_PAUSE_MS = 60_000;
const REFUSAL_CODES = ["PERMISSION_DENIED", "NOT_FOUND", "VALIDATION_ERROR", "NOT_IMPLEMENTED"];
const PASSING_STATUSES = [408, 409, 412, 425];

const number = z.coerce.number().optional().catch(undefined);
const headers = z.object({ "retry-after": number, "x-ratelimit-remaining": number, "x-ratelimit-reset": number });

/** Adapters throw the Chat SDK's errors, which may wrap those of an HTTP client, or let the latter through. */
const failure = z
  .object({
    status: number,
    retryAfter: number,
    retryAfterMs: number,
    response: z
      .object({ status: number, headers: headers.optional().catch(undefined) })
      .optional()
      .catch(undefined),
    originalError: z.unknown().optional(),
  })
  .catch({});

function readFailure(error: unknown): { status?: number; pauseMs?: number } {
  const { status, retryAfter, retryAfterMs, response, originalError } = failure.parse(error);
  if (originalError) return readFailure(originalError);

  const told = response?.headers ?? {};
  const resetsAt = told["x-ratelimit-remaining"] === 0 ? told["x-ratelimit-reset"] : undefined;
  const seconds = retryAfter ?? told["retry-after"] ?? (resetsAt && Math.max(1, resetsAt - Date.now() / 1000));
  return { status: response?.status ?? status, pauseMs: retryAfterMs ?? (seconds && seconds * 1000) };
}

/** Says of whatever an adapter threw whether to wait, to try again or to give up. */
export function explain(platform: string, cause: unknown): NatterError {
  if (cause instanceof NatterError) return cause;
  const { status = 0, pauseMs } = readFailure(cause);
  const kind = codeOf(cause) ?? "";
  const reason = head(messageOf(cause), MAX_REASON_LENGTH);
  const passing = (code: string, what: string, retryAfterMs?: number) =>
    new NatterError(`${platform} ${what} (${reason}). Natter keeps trying.`, {
      code,
      retryable: true,
      retryAfterMs,
      cause,
    });

  const isForbiddenForNow = status === 403 && (pauseMs !== undefined || /rate limit/i.test(reason));
  if (isForbiddenForNow) return passing("rate_limited", "asks for a pause", pauseMs ?? UNSTATED_PAUSE_MS);
  if (kind === "RATE_LIMITED" || status === 429) return passing("rate_limited", "asks for a pause", pauseMs);
  // Tokens expire on these platforms. Replies wait in the outbox for a new one.
  if (kind === "AUTH_FAILED" || status === 401) return passing("bad_token", "does not accept the credentials");
  // A fault in the adapter may come after the platform has taken the message, which each retry would then repeat.
  const isAdaptersFault = cause instanceof TypeError && cause.cause === undefined;
  if (isAdaptersFault)
    return new NatterError(`The adapter for ${platform} failed (${reason}).`, { code: "refused", cause });
  if (REFUSAL_CODES.includes(kind) || (status >= 400 && status < 500 && !PASSING_STATUSES.includes(status)))
    return new NatterError(`${platform} refused the request (${reason}).`, { code: "refused", cause });
  return passing("unreachable", "cannot be reached", pauseMs);
}
