import { z } from "zod";
import { rootCause } from "../../base/errors.js";
import { type FailureKind, ModelFailure } from "../../core/provider/failure.js";

/** Failures by which a provider turns a request down before its model runs. */
const REFUSALS: readonly FailureKind[] = [
  "rate_limited",
  "bad_credentials",
  "no_credit",
  "unknown_model",
  "misconfigured",
  "context_overflow",
  "program_signed_out",
  "program_limited",
];

/** A connection that was made, and then lost. One that breaks during the TLS handshake has carried no request. */
const lostConnection = z.object({
  code: z.literal(["ECONNRESET", "UND_ERR_SOCKET", "UND_ERR_HEADERS_TIMEOUT"]),
  message: z.string().refine((message) => !message.includes("TLS")),
});

/** A gateway passed the request on, and gave up waiting for the answer. 524 is Cloudflare's status for that. */
const GATEWAY_TIMEOUTS = [504, 524];

/** Whether the request got through, and only its answer was lost. */
export function isAnswerLost(failure: ModelFailure): boolean {
  return GATEWAY_TIMEOUTS.includes(failure.status ?? 0) || lostConnection.safeParse(rootCause(failure)).success;
}

/** Whether the provider may have run its model for an attempt that failed. `hasOutput` is whether any words arrived. */
export function mayHaveBeenBilled(
  { error, mayBeBilled }: { error: unknown; mayBeBilled: boolean },
  { hasOutput }: { hasOutput: boolean },
): boolean {
  if (hasOutput || !(error instanceof ModelFailure)) return mayBeBilled;
  // Some providers open the stream first, and refuse inside it.
  if (REFUSALS.includes(error.kind) || (error.kind === "unavailable" && /overloaded/i.test(error.message)))
    return false;
  return mayBeBilled || isAnswerLost(error);
}
