import { formatDuration } from "../../base/duration.js";
import { MINUTE_MS } from "../../base/time.js";
import { promptTokens } from "../../core/provider/usage.js";
import { runtimeOf } from "../../models/providers/runtimes/routing.js";
import { formatFill, formatPercent, formatTokens } from "../../models/usage/format.js";
import type { Payer } from "../../state/budgets/meters.js";
import { readMeters } from "../../state/budgets/meters.js";
import { awaitedApproval } from "../../state/sessions/approval.js";
import { isPaused } from "../../state/sessions/session.js";
import { today } from "../../state/usage/ledger.js";
import { capsOn, payersOf, type Spender } from "../budgets/caps.js";
import { describeLeft } from "../budgets/describe.js";
import { fast, queue, reasoning, think, trace, verbose } from "../directives/builtin.js";
import { describeCost, describeTokens, traceLines } from "../reply/footer.js";
import type { AdmittedMessage, Command } from "./command.js";
import { seesAllSpend } from "./cost.js";
import { queuedWork } from "./queued-work.js";

interface Viewer extends Pick<AdmittedMessage, "parts" | "session" | "settings" | "texts"> {
  spender: Spender;
  /** Whether the budgets that everyone shares are shown too. */
  seesAll: boolean;
}

export const status: Command = {
  name: "status",
  async run(request) {
    const { person, rights, settings } = request;
    const spender = { ...rights, person, agentId: settings.scope.agent.id };
    return { reply: await statusCard({ ...request, spender, seesAll: seesAllSpend(request) }) };
  },
};

export async function statusCard(viewer: Viewer): Promise<string> {
  const { parts, session, settings, texts } = viewer;
  const { compactions, lastReply } = session.progress;
  const [{ running, waiting }, budgets] = await Promise.all([queuedWork(viewer), describeBudgets(viewer)]);
  const activity = running ? (awaitedApproval(session, parts.store.now()) ? "parked" : "answering") : "idle";
  const levels = texts.status.levels(settings.shown(think), settings.shown(verbose), settings.shown(reasoning));
  const fastMode = settings.get(fast);

  return [
    texts.status.model(settings.scope.model.ref, runtimeOf(parts.config, settings.scope.model.ref)),
    texts.status.context(describeContext(viewer), compactions),
    ...describeLastReply(viewer),
    ...budgets,
    fastMode === "off" ? levels : `${levels} · ${texts.status.fast[fastMode]}`,
    ...describePause(viewer),
    texts.status.queue(settings.get(queue), activity, waiting),
    ...(settings.get(trace) === "on" ? traceLines(lastReply?.trace ?? []) : []),
  ].join("\n");
}

function describePause({ parts, session, texts }: Viewer): string[] {
  const nowMs = parts.store.now();
  if (!isPaused(session, nowMs)) return [];
  const untilMs = session.pause?.untilMs;
  const left = untilMs === undefined ? undefined : formatDuration(Math.ceil((untilMs - nowMs) / MINUTE_MS) * MINUTE_MS);
  return [`⏸️ ${texts.moderation.paused(left)}`];
}

function describeContext({ session: { progress }, settings, texts }: Viewer): string {
  const { contextWindow } = settings.scope.model;
  const used = progress.contextTokens;
  return used === undefined ? `${texts.unknown}/${formatTokens(contextWindow)}` : formatFill(used, contextWindow);
}

function describeLastReply({ session, texts }: Viewer): string[] {
  const spend = session.progress.lastReply?.spend;
  if (!spend) return [];

  const cost = describeCost(spend, texts);
  const prompt = promptTokens(spend);
  return [
    texts.status.lastReply(describeTokens(spend, texts)),
    ...(prompt > 0 ? [texts.status.cacheHits(formatPercent(spend.cacheRead, prompt))] : []),
    ...(cost ? [texts.status.cost(cost)] : []),
  ];
}

async function describeBudgets({ parts, spender, seesAll, texts }: Viewer): Promise<string[]> {
  const payers: Payer[] = [
    { scope: "sender", id: spender.person },
    ...payersOf(parts.config, spender).filter(({ scope }) => scope === "pool"),
  ];
  if (seesAll) payers.push({ scope: "agent", id: spender.agentId }, { scope: "heartbeat", id: spender.agentId });

  const caps = capsOn(parts.config, spender, payers).reverse();
  const readings = await readMeters(parts.store, caps, today(parts));
  return payers
    .flatMap((payer) => readings.filter((each) => each.payer === payer))
    .map((each) => describeLeft(each, texts));
}
