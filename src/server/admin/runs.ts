import { en } from "../../base/texts/en.js";
import { pause, SECOND_MS } from "../../base/time.js";
import { describeCost, describeTokens } from "../../chat/reply/footer.js";
import { loadState, type Run, type RunOutcome, type SkipReason } from "../../state/schedules/runs.js";
import { askForRun, loadSchedule } from "../../state/schedules/schedules.js";
import type { Call } from "../api/dispatch.js";
import type { RunReport, RunRow } from "../api/shapes.js";

const POLL_MS = 100;
const PICKED_UP_WITHIN_MS = 10 * SECOND_MS;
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

const ENDINGS: Record<Exclude<RunOutcome, { reason: string }>["kind"], string> = {
  sent: "sent",
  silent: "nothing to report",
  repeat: "not sent, as it repeats the last alert",
  withheld: "not sent, as the target is none",
  stopped: "stopped",
};

export const toRunRow = (run: Run): RunRow => ({ ...run, summary: describeRun(run) });

function describeRun({ outcome, spend }: Run): string {
  if (outcome.kind === "skipped") return `skipped: ${SKIPS[outcome.reason]}`;
  const what = outcome.kind === "failed" ? `failed: ${outcome.reason.replaceAll("_", " ")}` : ENDINGS[outcome.kind];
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
      return { summary: describeRun(lastRun), failed: lastRun.outcome.kind === "failed" };
    }
    if (schedule?.askedAtMs && performance.now() - startMs > PICKED_UP_WITHIN_MS) {
      return { summary: "no running bot has taken it up, so it runs when one starts", failed: false };
    }
  }
  return { summary: "still running, or waiting for its session", failed: false };
}
