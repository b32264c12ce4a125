import { NatterError } from "../../../base/errors.js";
import { clipLine } from "../../../base/text.js";
import { type FailureKind, ModelFailure } from "../../../core/provider/failure.js";

const MAX_DETAIL_LENGTH = 600;

/** The program no longer has the session that it was asked to resume. */
export class SessionGone extends Error {}

/** The program failed after it began to act. It is no `ModelFailure`, so that nothing retries it or falls back. */
export class ProgramInterrupted extends NatterError {
  constructor(detail: string) {
    super(detail, { code: "program_broke_off" });
  }
}

const SESSION_GONE = /no conversation found with session|error resuming session|no rollout found|thread not found/i;
/** A Claude Code or a Codex that cannot give a resumed session new instructions can still be handed the history. */
const TOO_OLD_TO_RESUME = /unknown option '--system-prompt-snapshot'|unknown variant `thread\/inject_items`/;

/** The programs retry on their own, so none of these kinds is retried again. */
const KINDS: [FailureKind, RegExp][] = [
  [
    "program_signed_out",
    /not logged in|run \/login|authentication_failed|unauthorized|auth method|FatalAuthenticationError|api key not valid/i,
  ],
  ["program_limited", /usage ?limit|rate.?limit|hit your .{0,20}limit|quota|billing_error|credit balance/i],
  ["context_overflow", /contextWindowExceeded|prompt is too long|input token count/i],
  ["unknown_model", /issue with the selected model|ModelNotFoundError|model is not supported/i],
];

/** Classifies a failure by the program's error message. */
export function programFailure(detail: string): ModelFailure | SessionGone {
  const brief = clipLine(detail, MAX_DETAIL_LENGTH);
  if (SESSION_GONE.test(detail) || TOO_OLD_TO_RESUME.test(detail)) return new SessionGone(brief);
  const [kind = "program_failed"] = KINDS.find(([, pattern]) => pattern.test(detail)) ?? [];
  return new ModelFailure(kind, brief);
}
