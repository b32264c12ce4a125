import { readDuration } from "../../base/duration.js";
import { estimatePrompt, refineEstimate, usableTokens } from "../../context/estimate.js";
import { systemFor } from "../../context/surroundings.js";
import { choosePrune, chooseTrim, trimToFit } from "../../context/trimming.js";
import { ModelFailure } from "../../providers/failure.js";
import { paramsFor } from "../../providers/model-params.js";
import { CACHE_LIFE_MS, retentionOf } from "../../providers/profiles/cache.js";
import type { Model, Prompt } from "../../providers/provider.js";
import { runtimeOf } from "../../providers/runtimes/routing.js";
import type { Entry, Trim } from "../../sessions/transcript.js";
import { seesWholeHistory, shownMessages } from "../history-view.js";
import type { Turn } from "../turn.js";
import { type CompactionOptions, prepareCompaction } from "./compact-step.js";

/** Otherwise each step of such a turn would pay for the same failure. */
const failedToCompact = new WeakSet<Turn>();

export function promptFor({ parts, session, surroundings }: Turn, { ref, provider }: Model): Prompt {
  return {
    system: systemFor(surroundings, runtimeOf(parts.config, ref)),
    tools: surroundings.toolbox.specs,
    messages: shownMessages(session, provider),
  };
}

/** Before a call: prunes if that costs no cache, and if the window is nearly full, compacts and then trims. */
export async function makeRoom(turn: Turn): Promise<void> {
  const { model } = turn.settings.scope;
  if (isPruneDue(turn)) await commitTrim(turn, choosePrune(entriesOf(turn)));

  if (sizeOf(turn) <= usableTokens(model)) return;

  await tryToCompact(turn);
  await commitTrim(turn, trimToFit(entriesOf(turn), sizeOf(turn), model));
}

/** If it fails, the request may still fit, and the next turn tries again. */
async function tryToCompact(turn: Turn): Promise<void> {
  if (failedToCompact.has(turn)) return;
  const minTokens = turn.settings.scope.model.contextWindow / 10;
  try {
    await compact(turn, { keepRecent: true, minTokens });
  } catch (error) {
    if (!(error instanceof ModelFailure)) throw error;
    failedToCompact.add(turn);
    turn.parts.log.warn(`Could not compact a history (${error.kind}), so it stays as it is.`);
  }
}

/** After a provider has said that the prompt is too long, which means that the window is smaller than was thought. */
export async function shrink(turn: Turn): Promise<boolean> {
  const tokens = sizeOf(turn);
  if (await compact(turn, { keepRecent: false })) return true;
  return commitTrim(turn, chooseTrim(entriesOf(turn), { needed: tokens / 4, wanted: tokens / 2 }));
}

export async function compact(turn: Turn, options: CompactionOptions): Promise<boolean> {
  if (!seesWholeHistory(turn.session)) return false;
  const compaction = await prepareCompaction(turn, { ...options, isNeeded: true });
  if (compaction) await turn.session.commit(compaction.step);
  return compaction !== undefined;
}

function isPruneDue({ parts: { config, store }, session, settings }: Turn): boolean {
  const { mode, ttl } = config.agents.defaults.contextPruning;
  const { model } = settings.scope;
  if (mode === "off" || !seesWholeHistory(session) || runtimeOf(config, model.ref) !== "embedded") return false;

  // Many vendors keep a short cache even when none is asked for.
  const retention = retentionOf({ model, params: paramsFor(settings.scope) }) === "long" ? "long" : "short";
  const ttlMs = ttl === undefined ? CACHE_LIFE_MS[retention] : readDuration(ttl);
  return store.now() - (session.progress.lastCallAtMs ?? 0) > ttlMs;
}

/** Up to the end of the transcript. A run that sees only a part of the history may change only what it added itself. */
function entriesOf({ session }: Turn): readonly Entry[] {
  const { history, progress, turnEntries } = session;
  const earlier = progress.turn && seesWholeHistory(session) ? progress.turn.start - progress.historyStart : 0;
  return [...history.slice(0, earlier), ...turnEntries];
}

function sizeOf(turn: Turn): number {
  const { model } = turn.settings.scope;
  return refineEstimate(estimatePrompt(promptFor(turn, model)).total, entriesOf(turn), model);
}

async function commitTrim({ session }: Turn, entry: Trim | undefined): Promise<boolean> {
  if (entry) await session.commit({ append: [entry] });
  return entry !== undefined;
}
