import { en } from "../../base/texts/en.js";
import { pause, SECOND_MS } from "../../base/time.js";
import { describeCost, describeTokens } from "../../chat/reply/footer.js";
import { fateOf } from "../../state/outbox/tracking.js";
import { loadState, nameOfRun, type Run, type SkipReason } from "../../state/schedules/runs.js";
import { askForRun, loadSchedule } from "../../state/schedules/schedules.js";
import { elapsedSince, type Store } from "../../storage/backend.js";
import type { Call } from "../api/dispatch.js";
import type { RunReport, RunRow } from "../api/shapes.js";

const POLL_MS = 100;
const PICKED_UP_WITHIN_MS = 10 * SECOND_MS;
const SENT_WITHIN_MS = 10 * SECOND_MS;
const ENDED_WITHIN_MS = 120 * SECOND_MS;

const SKIPS: Record<SkipReason, string> = {
  no_target: "there is no owner or chat to report to",
  no_access: "its creator may no longer chat there",
  inactive_hours: "outside the active hours",
  no_checklist: "HEARTBEAT.md has nothing to do",
  busy: "the session was busy",
  backing_off: "pausing after failures",
  budget_spent: "the budget is spent",
};

const ENDINGS: Record<Exclude<RunRow["outcome"], { reason: string }>["kind"], string> = {
  sent: "sent",
  sending: "waiting to be sent",
  silent: "nothing to report",
  repeat: "not sent, as it repeats the last alert",
  withheld: "not sent, as the target is none",
  stopped: "stopped",
};

/** A run that wrote an answer has the outcome of that answer's delivery. */
export async function toRunRow(store: Store, id: string, run: Run): Promise<RunRow> {
  const outcome = run.outcome.kind === "sent" ? await fateOf(store, nameOfRun(id, run)) : run.outcome;
  return { ...run, outcome, summary: describeRun(outcome, run) };
}

function describeOutcome(outcome: RunRow["outcome"]): string {
  switch (outcome.kind) {
    case "skipped":
      return `skipped: ${SKIPS[outcome.reason]}`;
    case "failed":
      return `failed: ${outcome.reason.replaceAll("_", " ")}`;
    case "undelivered":
      return `not delivered: ${outcome.reason}`;
    default:
      return ENDINGS[outcome.kind];
  }
}

function describeRun(outcome: RunRow["outcome"], { spend }: Run): string {
  const what = describeOutcome(outcome);
  if (outcome.kind === "skipped") return what;
  const cost = spend?.calls ? [describeTokens(spend, en), describeCost(spend, en) ?? "no known cost"] : [];
  return [what, ...cost].join(" · ");
}

/** Has the running bot make one more run, and says how it went. */
export async function runNow({ parts: { store }, signal }: Call, id: string, ifGone: string): Promise<RunReport> {
  const askedAtMs = await askForRun(store, id);
  if (askedAtMs === undefined) return { summary: ifGone, failed: false };

  const startMs = performance.now();
  while (performance.now() - startMs < ENDED_WITHIN_MS && !signal.aborted) {
    await pause(POLL_MS);
    const [schedule, { lastRun }] = await Promise.all([loadSchedule(store, id), loadState(store, id)]);
    // A run that seems to lie in the future is from before the clock was set back.
    if (lastRun && lastRun.dueAtMs >= askedAtMs && lastRun.dueAtMs <= store.now()) {
      const { outcome, summary, atMs } = await toRunRow(store, id, lastRun);
      if (outcome.kind === "sending" && elapsedSince(store, atMs) < SENT_WITHIN_MS) continue;
      return { summary, failed: outcome.kind === "failed" || outcome.kind === "undelivered" };
    }
    if (schedule?.askedAtMs && performance.now() - startMs > PICKED_UP_WITHIN_MS) {
      return { summary: "no running bot has taken it up, so it runs when one starts", failed: false };
    }
  }
  return { summary: "still running, or waiting for its session", failed: false };
}
