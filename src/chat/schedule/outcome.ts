import { createHash } from "node:crypto";
import { readControlTokens, readHeartbeatAnswer } from "../../agent/context/control-tokens.js";
import { HOUR_MS } from "../../base/time.js";
import type { RunMemory, RunOutcome, Scheduled } from "../../state/schedules/runs.js";
import type { Failure } from "../turn/closing/failure.js";

const REPEAT_WINDOW_MS = 12 * HOUR_MS;
// Under a day, so that a daily job is tried every day.
const MAX_PAUSE_MS = 12 * HOUR_MS;
/** Someone is waiting for a job. A heartbeat may miss a beat or two unnoticed. */
const FAILURES_WORTH_TELLING = { job: 1, heartbeat: 3 };

export type Ending = { kind: "answered"; text: string } | { kind: "failed"; reason: Failure } | { kind: "stopped" };

export interface Judgement {
  outcome: RunOutcome;
  memory: RunMemory;
  /** What to send to the chat. */
  text?: string;
  /** The failure to tell of. */
  complaint?: Failure;
}

/** What the end of a scheduled turn amounts to. */
export function judgeRun(scheduled: Scheduled, ending: Ending, memory: RunMemory, nowMs: number): Judgement {
  const { beat, cause, dueAtMs, intervalMs = 0 } = scheduled;
  if (ending.kind === "stopped") return { outcome: ending, memory };

  if (ending.kind === "failed") {
    const failures = memory.failures + 1;
    const pausedUntilMs =
      failures > 1 ? dueAtMs + Math.min(MAX_PAUSE_MS, intervalMs * 2 ** Math.min(failures - 1, 20)) : 0;
    const complaint = failures === FAILURES_WORTH_TELLING[cause] ? ending.reason : undefined;
    return { outcome: ending, memory: { ...memory, failures, pausedUntilMs }, complaint };
  }

  const { alert } = memory;
  const quietly = (kind: "silent" | "withheld" | "repeat") => ({ outcome: { kind }, memory: { failures: 0, alert } });
  const text = beat ? readHeartbeatAnswer(ending.text, beat.ackMaxChars) : readControlTokens(ending.text).text;
  if (text === "") return quietly("silent");
  if (beat && !beat.delivers) return quietly("withheld");

  const digest = createHash("sha256").update(text).digest("base64url");
  if (beat?.dropsRepeats && digest === alert?.digest && nowMs - alert.atMs < REPEAT_WINDOW_MS) return quietly("repeat");
  return { outcome: { kind: "sent" }, memory: { failures: 0, alert: { digest, atMs: nowMs } }, text };
}
