import { isRewrite } from "../../../agent/context/history.js";
import { ISOLATED_BEAT_NOTE } from "../../../agent/context/turn-note.js";
import { clipLine } from "../../../base/text.js";
import { spendOf } from "../../../core/provider/usage.js";
import { addToOutbox, notice, type Reply } from "../../../state/outbox/outbox.js";
import { loadState, type RunMemory, recordRun, type Scheduled } from "../../../state/schedules/runs.js";
import { leaveUnread } from "../../../state/sessions/history.js";
import type { Stretch } from "../../../state/sessions/session.js";
import { type AssistantEntry, callsIn, type Entry, reasoningIn } from "../../../state/sessions/transcript.js";
import { meansSpent } from "../../budgets/refusal.js";
import { thinkingMarkdown } from "../../reply/answer.js";
import { type Ending, type Judgement, judgeRun } from "../../schedule/outcome.js";
import type { Parts } from "../../services.js";
import type { FencedSession } from "../fenced-session.js";
import type { Failure } from "./failure.js";

const MAX_QUOTED_PROMPT = 500;

/** Ends a heartbeat's or a job's turn. It sends the final text or nothing, and what it did not send, the model forgets. */
export async function closeScheduledTurn(
  parts: Parts,
  session: FencedSession,
  scheduled: Scheduled,
  { ending, last }: { ending: Ending; last?: AssistantEntry },
): Promise<void> {
  const { store, registry, broadcast } = parts;
  const { tell, beat } = scheduled;
  const entries = [...session.turnEntries, ...(last ? [last] : [])];
  const nowMs = store.now();
  const before = await loadState(store, scheduled.id);
  const { outcome, memory, text, complaint } =
    ending.kind === "failed" && meansSpent(ending.reason)
      ? skipOverBudget(scheduled, ending.reason, before.memory)
      : judgeRun(scheduled, ending, before.memory, nowMs);

  const send: Reply[] = [];
  const reasoning = reasoningIn(entries);
  if (text && reasoning && beat?.includeReasoning) {
    send.push({ kind: "thinking", markdown: thinkingMarkdown(reasoning, registry.catalog.texts(session.head.locale)) });
  }
  if (text) send.push({ kind: "answer", markdown: text });

  const told = tell && complaint ? addToOutbox(tell.to, [complain(parts, session, complaint, tell.locale)], nowMs) : [];
  const append: Entry[] =
    text && last
      ? keptAnswer(session, scheduled, last, text)
      : [...(last ? [last] : []), { type: "withdrawn", count: entries.length }];

  // A summary or a trim that the run happened to make is still needed.
  const leavesNothing = !text && !entries.some(isRewrite);
  const stretch: Stretch = [session.end - session.turnEntries.length, session.end + append.length];

  await session.commit({
    append,
    progress: leavesNothing ? { unread: leaveUnread(session.progress, stretch) } : {},
    send,
    changes: [...recordRun(scheduled, { atMs: nowMs, outcome, spend: spendOf(callsIn(entries)) }, memory), ...told],
    finish: 1,
    evenIfCancelled: ending.kind === "stopped",
  });
  if (tell && complaint) broadcast.publish({ type: "outbox", to: tell.to });
}

/** A spent budget is no fault to back off from. Whoever is waiting for a job hears of the first run that it stops. */
function skipOverBudget({ cause }: Scheduled, reason: Failure, memory: RunMemory): Judgement {
  return {
    outcome: { kind: "skipped", reason: "budget_spent" },
    memory: { ...memory, isOverBudget: true },
    complaint: cause === "job" && !memory.isOverBudget ? reason : undefined,
  };
}

/** An alert stays, so that it can be answered. Of an isolated run nothing else does: the chat may be someone else's. */
function keptAnswer(session: FencedSession, { history }: Scheduled, last: AssistantEntry, text: string): Entry[] {
  if (history !== "none") return [last];
  return [
    { type: "withdrawn", count: session.turnEntries.length },
    { type: "user", note: ISOLATED_BEAT_NOTE, text: "(An automatic check ran.)", person: session.head.person },
    { type: "assistant", text, reasoning: "", toolCalls: [], model: last.model, usage: last.usage },
  ];
}

/** A job's prompt is quoted, so that a reminder arrives even while the model is down. */
function complain({ registry }: Parts, { head }: FencedSession, failure: Failure, locale: string): Reply {
  const texts = registry.catalog.texts(locale);
  const what =
    head.kind === "message" && head.scheduled?.cause === "job"
      ? texts.schedule.jobFailed(clipLine(head.text, MAX_QUOTED_PROMPT))
      : texts.schedule.heartbeatFailing;
  return notice(`${what}\n${texts.failure[failure]}`);
}
