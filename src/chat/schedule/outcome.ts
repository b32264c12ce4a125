import { createHash } from "node:crypto";
import { readControlTokens, readHeartbeatAnswer } from "../../agent/context/control-tokens.js";
import { clipLine } from "../../base/text.js";
import type { Texts } from "../../base/texts/catalog.js";
import { HOUR_MS } from "../../base/time.js";
import type { BotEvent } from "../../state/events.js";
import { addToOutbox, notice, type Reply } from "../../state/outbox/outbox.js";
import {
  loadState,
  nameOfRun,
  type RunMemory,
  type RunOutcome,
  recordRun,
  type ScheduledRun,
} from "../../state/schedules/runs.js";
import type { InboxEntry } from "../../state/sessions/inbox.js";
import type { Failure, TurnResult } from "../../state/sessions/results.js";
import type { Change } from "../../storage/backend.js";
import { budgetMark, meansSpent } from "../budgets/refusal.js";
import { fileReplies } from "../outbox/files.js";
import { thinkingMarkdown } from "../reply/answer.js";
import type { Parts } from "../services.js";

const REPEAT_WINDOW_MS = 12 * HOUR_MS;
// Under a day, so that a daily job is tried every day.
const MAX_PAUSE_MS = 12 * HOUR_MS;
/** Someone is waiting for a job. A heartbeat may miss a beat or two unnoticed. */
const FAILURES_WORTH_TELLING = { job: 1, heartbeat: 3 };
const MAX_QUOTED_PROMPT = 500;

interface Judgement {
  outcome: RunOutcome;
  memory: RunMemory;
  /** What to send to the chat. */
  text?: string;
  /** The failure to tell of. */
  complaint?: Failure;
}

/** Records the result of a heartbeat's or a job's turn. The chat gets its answer or nothing, and a failure may be reported. */
export async function settleRun(
  { store, registry: { catalog } }: Pick<Parts, "store" | "registry">,
  entry: InboxEntry,
  run: ScheduledRun,
  result: TurnResult,
): Promise<{ changes: Change[]; send: Reply[]; events: BotEvent[] }> {
  const { tell, beat } = run;
  const nowMs = store.now();
  const { outcome, memory, text, complaint } = judgeRun(run, result, (await loadState(store, run.id)).memory, nowMs);
  const changes = recordRun(run, { atMs: nowMs, outcome, spend: result.spend }, memory);

  const replies: Reply[] = [];
  if (text && result.reasoning && beat?.includeReasoning) {
    replies.push({ kind: "thinking", markdown: thinkingMarkdown(result.reasoning, catalog.texts(entry.locale)) });
  }
  if (text) replies.push({ kind: "answer", markdown: text });
  if (outcome.kind === "sent")
    replies.push(...fileReplies(result.files ?? [], entry.locale, catalog.texts(entry.locale)));
  const send = replies.map((reply, i) => ({ ...reply, tracking: { run: nameOfRun(run.id, run), part: String(i) } }));
  if (!tell || !complaint) return { changes, send, events: [] };

  const told = addToOutbox(tell.to, [complain(entry, complaint, catalog.texts(tell.locale))], nowMs, entry.person);
  return { changes: [...changes, ...told], send, events: [{ type: "outbox", to: tell.to }] };
}

/** A job's prompt is quoted, so that a reminder arrives even while the model is down. */
function complain(entry: InboxEntry, failure: Failure, texts: Texts): Reply {
  const what =
    entry.kind === "message" && entry.policy.cause === "job"
      ? texts.schedule.jobFailed(clipLine(entry.text, MAX_QUOTED_PROMPT))
      : texts.schedule.heartbeatFailing;
  return { ...notice(`${what}\n${texts.failure[failure]}`), ...budgetMark(failure) };
}

function judgeRun(run: ScheduledRun, result: TurnResult, memory: RunMemory, nowMs: number): Judgement {
  const { beat, cause, dueAtMs, intervalMs = 0 } = run;
  if (result.kind === "stopped") return { outcome: { kind: "stopped" }, memory };

  // A spent budget is no fault to back off from. Whoever is waiting for a job hears of the first run that it stops.
  if (result.kind === "failed" && meansSpent(result.reason)) {
    const complaint = cause === "job" && !memory.isOverBudget ? result.reason : undefined;
    return {
      outcome: { kind: "skipped", reason: "budget_spent" },
      memory: { ...memory, isOverBudget: true },
      complaint,
    };
  }

  if (result.kind === "failed") {
    const { kind, reason } = result;
    const failures = memory.failures + 1;
    const pausedUntilMs =
      failures > 1 ? dueAtMs + Math.min(MAX_PAUSE_MS, intervalMs * 2 ** Math.min(failures - 1, 20)) : 0;
    const complaint = failures === FAILURES_WORTH_TELLING[cause] ? reason : undefined;
    return { outcome: { kind, reason }, memory: { ...memory, failures, pausedUntilMs }, complaint };
  }

  const { alert } = memory;
  const quietly = (kind: "silent" | "withheld" | "repeat") => ({ outcome: { kind }, memory: { failures: 0, alert } });
  const said = result.texts.join("\n\n");
  const text = beat ? readHeartbeatAnswer(said, beat.ackMaxChars) : readControlTokens(said).text;
  const names = result.files?.map(({ name }) => name) ?? [];
  if (text === "" && names.length === 0) return quietly("silent");
  if (beat && !beat.delivers) return quietly("withheld");

  const digest = createHash("sha256")
    .update([text, ...names].join("\n"))
    .digest("base64url");
  if (beat?.dropsRepeats && digest === alert?.digest && nowMs - alert.atMs < REPEAT_WINDOW_MS) return quietly("repeat");
  return { outcome: { kind: "sent" }, memory: { failures: 0, alert: { digest, atMs: nowMs } }, text };
}
