import { messageOf, NatterError, rootCause } from "../errors.js";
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

/** What the caller can mend: reasoning that is no longer accepted, or a history longer than this key may send. */
export type HistoryFault = "stale_reasoning" | "long_context";

/** A failed model call. The message is for the operator's log; people in a chat get a sentence chosen by `kind`. */
export class ModelFailure extends NatterError {
  readonly kind: FailureKind;
  readonly historyFault: HistoryFault | undefined;

  constructor(
    kind: FailureKind,
    detail: string,
    options: { retryAfterMs?: number; cause?: unknown; historyFault?: HistoryFault } = {},
  ) {
    super(detail, { ...options, code: `model_${kind}`, retryable: RETRYABLE.includes(kind) });
    this.kind = kind;
    this.historyFault = options.historyFault;
  }
}

const OVERFLOW =
  /context.(length|window|size)|maximum context|(prompt|input) is too long|input token count|too many (input )?tokens|token limit/i;
const NO_CREDIT = /insufficient.(quota|balance|credit|funds)|credit balance|billing.(hard.limit|not.active)/i;
// Google answers a bad key with a 400.
const BAD_KEY = /API.key.(not.valid|invalid|expired)/i;
const MODERATION = /moderation|flagged|guardrail|content.policy/i;
const LONG_CONTEXT =
  /(required for|not (yet )?available for).*long.context|long.context.*(required|not (yet )?available)/i;
const OLD_REASONING =
  /signature|(redacted_)?thinking\W+(or|block)|encrypted.content|reasoning.(content|details|item)|type 'reasoning'|'reasoning' item/i;
const STATUS_BY_NAME: [RegExp, number][] = [
  [/rate_limit_|ThrottlingException/, 429],
  [/invalid_(request_error|prompt|image|base64|encrypted)|ValidationException/, 400],
  [/billing_error/, 402],
];
const MAX_DETAIL_LENGTH = 300;

/** Sorts a provider's error. `status` is absent when the error came inside a stream that had begun well. */
export function httpFailure(response: { status?: number; detail: string; headers?: Headers }): ModelFailure {
  const { detail, headers } = response;
  const status = response.status ?? STATUS_BY_NAME.find(([name]) => name.test(detail))?.[1];
  const brief = detail.slice(0, MAX_DETAIL_LENGTH);
  if (LONG_CONTEXT.test(detail)) return new ModelFailure("context_overflow", brief, { historyFault: "long_context" });

  const kind = classify(status, detail);
  return new ModelFailure(kind, brief, {
    retryAfterMs: readRetryAfter(headers?.get("retry-after") ?? /"retryDelay":\s*"([\d.]+)s"/.exec(detail)?.[1]),
    historyFault: kind === "rejected" && OLD_REASONING.test(detail) ? "stale_reasoning" : undefined,
  });
}

export function unreachable(baseUrl: string, cause: unknown): ModelFailure {
  return new ModelFailure("unreachable", `cannot reach ${baseUrl} (${messageOf(rootCause(cause))})`, { cause });
}

export function endedEarly(): ModelFailure {
  return new ModelFailure("cut_off", "the stream ended before the answer");
}

/** For whatever else goes wrong while an answer is read. */
export function brokenStream(cause: unknown): ModelFailure {
  if (cause instanceof ModelFailure) return cause;
  const root = rootCause(cause);
  // A syntax error would quote the answer.
  const detail = root instanceof SyntaxError ? "the stream is not valid JSON" : `the stream broke (${messageOf(root)})`;
  return new ModelFailure("cut_off", detail, { cause });
}

function classify(status: number | undefined, detail: string): FailureKind {
  if (status === 402 || NO_CREDIT.test(detail)) return "no_credit";
  if (status === 403 && MODERATION.test(detail)) return "rejected";
  if (status === 401 || status === 403 || BAD_KEY.test(detail)) return "bad_credentials";
  if (status === 429) return "rate_limited";
  if (status === 413 || OVERFLOW.test(detail)) return "context_overflow";
  if (status === 404) return "unknown_model";
  if (status === undefined || status === 408 || status === 409 || status >= 500) return "unavailable";
  return "rejected";
}

function readRetryAfter(value: string | undefined): number | undefined {
  if (!value) return undefined;
  const delayMs = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * SECOND_MS;
  return delayMs >= 0 ? delayMs : undefined;
}
