import { NatterError } from "../errors.js";
import { SECOND_MS } from "../runtime/time.js";

export type FailureKind =
  | "unreachable"
  | "unavailable"
  | "rate_limited"
  | "cut_off"
  | "bad_credentials"
  | "no_credit"
  | "unknown_model"
  | "context_overflow"
  | "owner_only"
  | "program_missing"
  | "program_signed_out"
  | "program_limited"
  | "program_failed"
  | "rejected";

const RETRYABLE: readonly FailureKind[] = ["unreachable", "unavailable", "rate_limited", "cut_off"];

/** A failed model call. The message is for the operator's log; people in a chat get a sentence chosen by `kind`. */
export class ModelFailure extends NatterError {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, detail: string, options: { retryAfterMs?: number; cause?: unknown } = {}) {
    super(detail, { ...options, code: `model_${kind}`, retryable: RETRYABLE.includes(kind) });
    this.kind = kind;
  }
}

const OVERFLOW =
  /context.(length|window|size)|maximum context|prompt is too long|too many (input )?tokens|token limit/i;
const NO_CREDIT = /insufficient.(quota|balance|credit|funds)|credit balance|billing.(hard.limit|not.active)/i;
const MAX_DETAIL_LENGTH = 300;

/** Sorts a provider's error. `status` is absent when the error came inside a stream that had begun well. */
export function httpFailure(response: { status?: number; detail: string; headers?: Headers }): ModelFailure {
  const { status, detail, headers } = response;
  const retryAfterMs = readRetryAfter(headers);
  return new ModelFailure(classify(status, detail), detail.slice(0, MAX_DETAIL_LENGTH), { retryAfterMs });
}

function classify(status: number | undefined, detail: string): FailureKind {
  if (status === 402 || NO_CREDIT.test(detail)) return "no_credit";
  if (status === 401 || status === 403) return "bad_credentials";
  if (status === 429) return "rate_limited";
  if (status === 413 || OVERFLOW.test(detail)) return "context_overflow";
  if (status === 404) return "unknown_model";
  if (status === undefined || status === 408 || status === 409 || status >= 500) return "unavailable";
  return "rejected";
}

function readRetryAfter(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after");
  if (!value) return undefined;
  const delayMs = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * SECOND_MS;
  return delayMs >= 0 ? delayMs : undefined;
}
