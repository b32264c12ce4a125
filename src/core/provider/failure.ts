import { messageOf, NatterError, rootCause } from "../../base/errors.js";
import { askedWaitMs, classify, type ProviderError, withoutQuotation } from "./failure-signs.js";

export type FailureKind =
  | "unreachable"
  | "unavailable"
  | "rate_limited"
  | "cut_off"
  | "bad_credentials"
  | "no_credit"
  | "unknown_model"
  | "misconfigured"
  | "context_overflow"
  | "tool_call_as_text"
  | "owner_only"
  | "program_missing"
  | "program_signed_out"
  | "program_limited"
  | "program_failed"
  | "rejected";

const OUTAGES: readonly FailureKind[] = ["unreachable", "unavailable", "rate_limited"];
const RETRYABLE: readonly FailureKind[] = [...OUTAGES, "cut_off"];

/**
 * A fault in the history that the caller can repair: reasoning that is no longer accepted, or a history longer than
 * this key may send.
 */
export type HistoryFault = "stale_reasoning" | "long_context";

/** A request that failed over its tools: the model can call none, or the server refuses a schema. */
export type ToolFault = "unsupported" | "schema";

/** A failed model call. The message is for the operator's log; people in a chat get a sentence chosen by `kind`. */
export class ModelFailure extends NatterError {
  readonly kind: FailureKind;
  readonly historyFault: HistoryFault | undefined;
  readonly toolFault: ToolFault | undefined;
  /** Other calls to this key would fail too, and waiting is likely to cure it. */
  readonly isOutage: boolean;
  /** The HTTP status, if the server answered with one. */
  readonly status: number | undefined;

  constructor(
    kind: FailureKind,
    detail: string,
    options: {
      retryAfterMs?: number;
      cause?: unknown;
      historyFault?: HistoryFault;
      toolFault?: ToolFault;
      isLasting?: boolean;
      status?: number;
    } = {},
  ) {
    super(detail, { ...options, code: `model_${kind}`, retryable: RETRYABLE.includes(kind) });
    this.kind = kind;
    this.status = options.status;
    this.historyFault = options.historyFault;
    this.toolFault = options.toolFault;
    this.isOutage = OUTAGES.includes(kind) && !options.isLasting;
  }
}

const MAX_DETAIL_LENGTH = 300;

/** Classifies a provider's error by its status and its message. */
export function httpFailure({ status, headers, detail }: ProviderError): ModelFailure {
  if (status && status >= 300 && status < 400) return redirected(status, headers?.get("location"));

  const error = { status, headers, detail: withoutQuotation(detail) };
  const { kind, historyFault, toolFault } = classify(error);
  const brief = error.detail.slice(0, MAX_DETAIL_LENGTH);
  return new ModelFailure(kind, brief, {
    status,
    historyFault,
    toolFault,
    retryAfterMs: askedWaitMs(error),
  });
}

function redirected(status: number, location: string | null | undefined): ModelFailure {
  // A password or a query may hold a key.
  const address = location?.replace(/(?<=\/\/)[^/]*@|[?#].*/g, "") ?? "an address that it does not give";
  const advice = "Set the provider's baseUrl to match.";
  return new ModelFailure("unreachable", `the server redirects (${status}) to ${address}. ${advice}`, {
    isLasting: true,
  });
}

export function unreachable(baseUrl: string, cause: unknown): ModelFailure {
  return new ModelFailure("unreachable", `cannot reach ${baseUrl} (${messageOf(rootCause(cause))})`, { cause });
}

export function endedEarly(): ModelFailure {
  return new ModelFailure("cut_off", "the stream ended before the answer");
}

/** The stream ended in good order, but with a reason that says that the answer is no good. */
export function stoppedWith(reason: string): ModelFailure {
  return new ModelFailure("cut_off", `the model stopped with ${reason}`);
}

/** For whatever else goes wrong while an answer is read. */
export function brokenStream(cause: unknown): ModelFailure {
  if (cause instanceof ModelFailure) return cause;
  const root = rootCause(cause);
  // A syntax error would quote the answer.
  const detail = root instanceof SyntaxError ? "the stream is not valid JSON" : `the stream broke (${messageOf(root)})`;
  return new ModelFailure("cut_off", detail, { cause });
}
