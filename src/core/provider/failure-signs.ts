import { SECOND_MS } from "../../base/time.js";
import type { FailureKind, HistoryFault, ToolFault } from "./failure.js";

/** A provider's error. `status` is absent when it came inside a stream that had begun well. */
export interface ProviderError {
  status?: number;
  /** Any code or type, and then its message. */
  detail: string;
  headers?: Headers;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

/** After one of these, a server goes on to quote the request or the answer. */
const QUOTATION = anyOf(
  // Ollama, llama.cpp and Groq, of an answer that they could not parse
  /raw=|last read:|parse input at pos|failed_generation/,
  // The validators of Python's and Rust's servers, and OpenRouter's moderation
  /, ?\\*["']input\\*["']:|input_value=|invalid type: string|flagged_input/,
);
const TOOL_NAME = /\b(tool|function) \\*["'`][\w-]+\\*["'`]/gi;

/**
 * Drops any quoted request or answer from an error, so that a user's `insufficient funds` is not taken for the
 * provider's.
 */
export function withoutQuotation(detail: string): string {
  const start = detail.search(QUOTATION);
  return start < 0 ? detail : `${detail.slice(0, start)}…`;
}

// Vendors disagree on the status for each of these, so the message decides, and not the status.
const LONG_CONTEXT = anyOf(
  /(required for|not (yet )?available for).{0,80}long.context/,
  /long.context.{0,80}(required|not (yet )?available)/,
);
const NO_CREDIT = anyOf(
  /insufficient.(quota|balance|credit|funds)|credit.balance|exceeded_current_quota|in arrears/,
  /billing.(error|hard.limit|not.active)/,
  /spend_limit_(exceeded|reached)|usage_limit_exceeded|specified (workspace )?API usage limits/,
);
const BAD_KEY = /API.key.(not.valid|invalid|expired)|invalid_api_key/i;
const FILTERED = /(content|bio|cyber).policy|policy_violation|content_filter|sensitive content|new_sensitive/i;
/** OpenRouter answers 403 to a request that it declines, as well as to a key. */
const DECLINED = /moderation|flagged|guardrail|request blocked|refusal/i;
const OVERFLOW = anyOf(
  /context.(length|window|size|limit)|maximum (context|prompt length)/,
  /(prompt|input) (is too long|too long|exceeds max)|payload size exceeds/,
  /input token count|too many (input )?tokens|token limit|more than max tokens/,
  // GitHub Copilot and DashScope
  /max_prompt_tokens_exceeded|prompt token count of|range of input length/,
);
/** OpenAI answers 429 to a request that is by itself larger than a minute's allowance, which no wait can cure. */
const OVER_WHOLE_LIMIT = /request too large/i;
/** Groq could not parse the tool call that its model wrote. The next try may well be sound. */
const BOTCHED_CALL = /tool_use_failed/;
const UNKNOWN_MODEL = anyOf(
  /model_not_found|unknown model|model (does )?not exist|not a valid model|model identifier is invalid/,
  // Bedrock's answer to a model's plain id, where it wants that of an inference profile.
  /on-demand throughput isn.t supported/,
);
const OLD_REASONING = anyOf(
  /signature|(redacted_)?thinking\W+(or|block)|encrypted.content/,
  /reasoning.(content|details|item)|type 'reasoning'|'reasoning' item/,
);

const TOOL_FAULTS: [ToolFault, RegExp][] = [
  [
    "unsupported",
    anyOf(
      /(doesn.t|does not) support tool(s| use| calling)|no endpoints found that support tool use/,
      /tools param requires --jinja|requires --enable-auto-tool-choice/,
    ),
  ],
  [
    "schema",
    anyOf(
      /invalid schema for|JSON schema (conversion failed|is invalid)|failed to parse grammar/,
      // The path to a schema, as each API writes it.
      /\btools[.[][\w.[\]]*(parameters|input_?schema|function_declarations)/,
    ),
  ],
];
/** The request does not suit the server, or the server cannot run the model, whatever the person writes. */
const BAD_SETUP = anyOf(
  /unsupported (parameter|value)|unknown parameter|unrecognized request argument|extra inputs are not permitted/,
  /does not support thinking|image input is not supported|cannot determine type of 'item'/,
  /unable to generate parser|jinja exception|template: .{0,40}executing/,
  /jinja template|must provide a chat template|roles must alternate|system role not supported/,
  /no models loaded|does not support chat/,
  /requires more system memory|(unable|failed) to load model|tools with reasoning_effort are not supported/,
);
/** Local servers answer 500 to much that is the request's fault, and OpenRouter 404 when no host has tools. */
const SETUP_STATUSES = [400, 404, 422, 500];

/** For an error inside a stream. Any other counts as the server's own fault. */
const STATUS_BY_NAME: [RegExp, number][] = [
  [/rate_limit_|slow_down|ThrottlingException/, 429],
  [/authentication_error|permission_error/, 401],
  [/invalid_(request_error|prompt|image|base64|encrypted)|image_(file_)?too_|data_residency|ValidationException/, 400],
];

/** The first sign that an error shows decides its kind. */
const SIGNS: [FailureKind, (status: number, detail: string, headers?: Headers) => boolean][] = [
  // OpenRouter holds credit for the calls in flight, and says when to come back for it.
  ["rate_limited", (status, _, headers) => status === 402 && Boolean(headers?.has("retry-after"))],
  ["no_credit", (status, detail) => status === 402 || NO_CREDIT.test(detail)],
  ["context_overflow", (_, detail) => OVER_WHOLE_LIMIT.test(detail)],
  ["rate_limited", (status) => status === 429],
  ["bad_credentials", (status, detail) => status === 401 || BAD_KEY.test(detail)],
  ["rejected", (status, detail) => FILTERED.test(detail) || (status === 403 && DECLINED.test(detail))],
  ["bad_credentials", (status) => status === 403],
  ["context_overflow", (status, detail) => status === 413 || OVERFLOW.test(detail)],
  ["unknown_model", (status, detail) => status === 404 || UNKNOWN_MODEL.test(detail)],
  [
    "misconfigured",
    (status, detail) => SETUP_STATUSES.includes(status) && BAD_SETUP.test(detail) && !OLD_REASONING.test(detail),
  ],
  ["unavailable", (status) => status === 408 || status === 409 || status >= 500],
];

export function classify(error: ProviderError): {
  kind: FailureKind;
  historyFault?: HistoryFault;
  toolFault?: ToolFault;
} {
  const { headers } = error;
  // A tool may be named `credit_balance`.
  const detail = error.detail.replace(TOOL_NAME, "");
  if (LONG_CONTEXT.test(detail)) return { kind: "context_overflow", historyFault: "long_context" };
  if (BOTCHED_CALL.test(detail)) return { kind: "cut_off" };

  const status = error.status ?? STATUS_BY_NAME.find(([name]) => name.test(detail))?.[1] ?? 500;
  // This comes first, as the error may quote a schema, with any words in it.
  const toolFault = SETUP_STATUSES.includes(status) && TOOL_FAULTS.find(([, sign]) => sign.test(detail))?.[0];
  if (toolFault) return { kind: "misconfigured", toolFault };

  const kind = SIGNS.find(([, shows]) => shows(status, detail, headers))?.[0];
  if (kind) return { kind };
  return { kind: "rejected", historyFault: OLD_REASONING.test(detail) ? "stale_reasoning" : undefined };
}

/** Google's field, and the sentence by which OpenAI says it inside a stream. */
const WAIT_IN_WORDS = /(?:"retryDelay":\s*"|try again in )(\d+(?:\.\d+)?) ?(ms|s)/i;

/** How long the provider asks us to wait, in whichever form it does. */
export function askedWaitMs({ detail, headers }: ProviderError): number | undefined {
  const header = (name: string) => headers?.get(name) || "none";
  const [, amount, unit] = WAIT_IN_WORDS.exec(detail) ?? [];
  const forms = [
    Number(header("retry-after-ms")),
    Number(header("retry-after")) * SECOND_MS,
    Date.parse(header("retry-after")) - Date.now(),
    Number(amount) * (unit === "ms" ? 1 : SECOND_MS),
  ];
  // A form that is absent is NaN, and a date that has passed is negative.
  return forms.find((waitMs) => waitMs >= 0);
}
