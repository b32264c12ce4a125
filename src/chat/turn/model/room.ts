import { systemFor } from "../../../agent/agents/resources.js";
import { refineEstimate, shownEntries, toMessages } from "../../../agent/context/history.js";
import { choosePrune, chooseTrim, trimToFit } from "../../../agent/context/trimming.js";
import { isAutomaticNote } from "../../../agent/context/turn-note.js";
import { readDuration } from "../../../base/duration.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import type { Model, Prompt } from "../../../core/provider/provider.js";
import { paramsFor } from "../../../models/providers/attempt.js";
import { CACHE_LIFE_MS, retentionOf } from "../../../models/providers/profiles/cache.js";
import { runtimeOf } from "../../../models/providers/runtimes/routing.js";
import { estimateMessages, estimatePrompt, usableTokens } from "../../../models/providers/tokens.js";
import { loadSession } from "../../../state/sessions/session.js";
import type { Entry, Trim } from "../../../state/sessions/transcript.js";
import { guestBudget } from "../../access/access.js";
import { capsOn } from "../../budgets/caps.js";
import { smallestCapInTokens } from "../../budgets/estimate.js";
import { OverBudget } from "../../budgets/refusal.js";
import { settingsOf } from "../../directives/settings.js";
import { seesWholeHistory, shownMessages } from "../history-view.js";
import { Turn } from "../turn.js";
import { type CompactionOptions, prepareCompaction } from "./compact-step.js";
import { mayServe } from "./program-host.js";
import { toolsFor } from "./refused-tools.js";

/** One call in a group is to cost no more than this much of a cap. */
const CAP_SHARE = 0.1;
/** In less than this, the system prompt would leave no room for a history. */
const MIN_WINDOW_TOKENS = 4000;
/** Runs compact a history sooner than a message would, which leaves room for the system prompt and the message. */
const RUNS_SHARE = 0.75;

/** Turns whose compaction has failed. They do not try again, or each of their steps would pay for the same failure. */
const failedToCompact = new WeakSet<Turn>();

export function promptFor({ parts, session, resources }: Turn, model: Model): Prompt {
  return {
    system: systemFor(resources, runtimeOf(parts.config, model.ref), model),
    tools: toolsFor(model, resources.toolbox.specs),
    messages: shownMessages(session, model.provider),
  };
}

/** Before a call: prunes if that costs no cache, and if the window is nearly full, compacts and then trims. */
export async function makeRoom(turn: Turn): Promise<void> {
  const { model } = turn.settings.scope;
  if (isPruneDue(turn)) await commitTrim(turn, choosePrune(entriesOf(turn)));

  const seesAll = seesWholeHistory(turn.session);
  if (!seesAll) await compactBehindRun(turn);

  const contextWindow = affordableWindow(turn);
  if (sizeOf(turn) <= usableTokens({ ...model, contextWindow })) return;

  if (seesAll) await tryToCompact(turn, contextWindow);
  await commitTrim(turn, trimToFit(entriesOf(turn), sizeOf(turn), model));
}

/**
 * Everyone in a group pays for what the others said. So whoever speaks, the window is cut down to a share of the
 * smallest cap on them or on a guest.
 */
function affordableWindow({ parts, session: { head }, settings }: Turn): number {
  const { model } = settings.scope;
  if (head.replyTo.conversation.kind === "direct") return model.contextWindow;

  const account = parts.accounts.find(({ key }) => key === head.replyTo.account);
  const guest = account && { ...guestBudget({ account, message: head.replyTo }), agentId: head.agentId, person: "" };
  const caps = [...capsOn(parts.config, head), ...(guest ? capsOn(parts.config, guest) : [])];
  const share = CAP_SHARE * smallestCapInTokens(caps, model);
  return Math.min(model.contextWindow, Math.max(MIN_WINDOW_TOKENS, share));
}

/**
 * A run that is shown little of the history still adds to it. Once such runs have nearly filled the window, the next
 * one compacts it, with the chat's own model, and so spares a person the wait.
 */
async function compactBehindRun(run: Turn): Promise<void> {
  const { parts, session, checkpoint, signal, watch } = run;
  const earlier = session.history.slice(0, checkpoint.start - session.progress.historyStart);
  const latest = shownEntries(earlier).findLast((entry) => entry?.type === "user");
  const isFirstStep = session.turnEntries.every(({ type }) => type === "user");
  if (!isFirstStep || !latest || !isAutomaticNote(latest.note)) return;

  const { overrides } = await loadSession(parts.store, session.key);
  const settings = settingsOf(parts, { ...session.head, overrides });
  const { model } = settings.scope;
  const chat = new Turn(parts, { session, settings, checkpoint, signal, watch });
  const contextWindow = affordableWindow(chat);
  const tokens = estimateMessages(toMessages(session.history, model.provider));
  const isDue = tokens > RUNS_SHARE * usableTokens({ ...model, contextWindow });
  if (isDue && mayServe(parts.config, model, session.head)) await tryToCompact(chat, contextWindow);
}

/** If it fails, or no budget has room for it, the request may still fit, and the next turn tries again. */
async function tryToCompact(turn: Turn, windowTokens: number): Promise<void> {
  if (failedToCompact.has(turn)) return;
  try {
    await commitCompaction(turn, { keepRecent: true, minTokens: windowTokens / 10, windowTokens });
  } catch (error) {
    if (!(error instanceof ModelFailure || error instanceof OverBudget)) throw error;
    failedToCompact.add(turn);
    if (error instanceof ModelFailure)
      turn.parts.log.warn(`Could not compact a history (${error.kind}), so it stays as it is.`);
  }
}

/** After a provider has said that the prompt is too long, which means that the window is smaller than was thought. */
export async function shrink(turn: Turn): Promise<boolean> {
  const tokens = sizeOf(turn);
  if (await compact(turn, { keepRecent: false })) return true;
  return commitTrim(turn, chooseTrim(entriesOf(turn), { needed: tokens / 4, wanted: tokens / 2 }));
}

/** Compacts to shorten this turn's prompt. It does nothing for a turn that is shown only a part of the history. */
export async function compact(turn: Turn, options: CompactionOptions): Promise<boolean> {
  return seesWholeHistory(turn.session) && commitCompaction(turn, options);
}

async function commitCompaction(turn: Turn, options: CompactionOptions): Promise<boolean> {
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
