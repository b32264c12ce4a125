import { z } from "zod";
import { rootCause } from "../../base/errors.js";
import { type FailureKind, ModelFailure } from "../../core/provider/failure.js";

/** Failures by which a provider turns a request down before its model runs. */
const REFUSALS: readonly FailureKind[] = [
  "rate_limited",
  "bad_credentials",
  "no_credit",
  "unknown_model",
  "context_overflow",
  "program_signed_out",
  "program_limited",
];

/** A connection that was made, and then lost. One that breaks during the TLS handshake has carried no request. */
const lostConnection = z.object({
  code: z.literal(["ECONNRESET", "UND_ERR_SOCKET", "UND_ERR_HEADERS_TIMEOUT"]),
  message: z.string().refine((message) => !message.includes("TLS")),
});

export const isLostConnection = (error: unknown) => lostConnection.safeParse(rootCause(error)).success;

/** Whether the provider may have run its model for an attempt that failed. `hasOutput` is whether any words arrived. */
export function mayHaveBeenBilled(
  { error, mayBeBilled }: { error: unknown; mayBeBilled: boolean },
  { hasOutput }: { hasOutput: boolean },
): boolean {
  if (hasOutput || !(error instanceof ModelFailure)) return mayBeBilled;
  // Some providers open the stream first, and refuse inside it.
  if (REFUSALS.includes(error.kind) || (error.kind === "unavailable" && /overloaded/i.test(error.message)))
    return false;
  return mayBeBilled || isLostConnection(error);
}
