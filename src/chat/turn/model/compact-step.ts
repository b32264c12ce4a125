import { authorsSummarized } from "../../../agent/context/authors.js";
import { type Draft, summarize } from "../../../agent/context/compaction.js";
import { toMessages } from "../../../agent/context/history.js";
import { sectionsOf } from "../../../agent/context/sections.js";
import { chooseCut, choosePart } from "../../../agent/context/summary-parts.js";
import { clip } from "../../../base/text.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import type { Model, Prompt } from "../../../core/provider/provider.js";
import { recordCall } from "../../../models/prices/charge.js";
import { estimateMessages, estimatePrompt } from "../../../models/providers/tokens.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import { separateReasoning } from "../../reply/reasoning-tags.js";
import type { Step } from "../fenced-session.js";
import type { Turn } from "../turn.js";

export interface CompactionOptions {
  focus?: string;
  keepRecent: boolean;
  /** The window is full, so even a summary that breaks off is better than none. */
  isNeeded?: boolean;
  /** With less than this to summarize, a call is not worth making. */
  minTokens?: number;
  /** How much one call may be sent, if that is less than the model's window. */
  windowTokens?: number;
}

export interface Compaction {
  step: Step;
  tokensBefore: number;
  tokensAfter: number;
}

/**
 * Summarizes what came before this turn, if that makes it shorter. A history that takes several calls is stored part by
 * part, so that a failure loses only the part in hand. The caller commits the last, which is usually the only one.
 */
export async function prepareCompaction(
  turn: Turn,
  { focus = "", keepRecent, isNeeded = false, minTokens = 0, windowTokens = Infinity }: CompactionOptions,
): Promise<Compaction | undefined> {
  const { session } = turn;
  const inUse = turn.settings.scope.model;
  const model = { ...inUse, contextWindow: Math.min(inUse.contextWindow, windowTokens) };
  const ask = (prompt: Prompt) => askForSummary(turn, prompt);

  const limit = turn.checkpoint.start - session.progress.historyStart;
  let cut = chooseCut(session.history, { limit, keepRecent, model });
  const older = [...session.history.slice(0, cut), ...session.history.slice(cut).filter(isSummary)];
  if (estimateMessages(toMessages(older, model.provider)) < minTokens) return undefined;

  const tokensBefore = sizeOf(turn, session.history, model);
  for (;;) {
    const { history, progress } = session;
    const part = choosePart(history, cut, model);
    if (!part) return undefined;

    const summary = await summarize(part.text, { model, focus, isNeeded, ask });
    const end = progress.historyStart + part.end;
    const authors = authorsSummarized(history, part.end);
    const entry: Entry = { type: "compaction", summary, rules: rulesToRepeat(turn), end, authors };
    const tokensAfter = sizeOf(turn, [...history.slice(part.end), entry], model);
    const edits = {
      historyStart: end,
      compactions: progress.compactions + 1,
      contextTokens: tokensAfter,
    };
    const step = { append: [entry], progress: edits };
    if (part.end === cut) return tokensAfter < tokensBefore ? { step, tokensBefore, tokensAfter } : undefined;

    await session.commit(step);
    cut -= part.end;
  }
}

const isSummary = (entry: Entry) => entry.type === "compaction";

function sizeOf({ resources }: Turn, entries: readonly Entry[], { provider }: Model): number {
  const { system, toolbox } = resources;
  return estimatePrompt({ system, tools: toolbox.specs, messages: toMessages(entries, provider) }).total;
}

function rulesToRepeat({ parts, session, settings, resources }: Turn): string | undefined {
  // A turn with only the checklist has not read AGENTS.md, so it repeats the rules of the last summary.
  if (session.head.policy.files === "checklist") return session.history.findLast(isSummary)?.rules;

  const rules = resources.files.find(({ name }) => name === "AGENTS.md")?.raw ?? "";
  const sections = sectionsOf(rules, parts.config.agents.defaults.compaction.postCompactionSections);
  return clip(sections, settings.scope.agent.postCompactionMaxChars) || undefined;
}

async function askForSummary(turn: Turn, prompt: Prompt): Promise<Draft> {
  const reply = await turn.ask({ prompt: () => prompt });
  turn.session.noteCall(recordCall(turn.settings.scope.model, reply.usage), "compaction");

  const { answer } = separateReasoning(reply.text, { isLast: true });
  if (reply.ending === "length") return { text: answer, isCut: true };
  if (answer === "" || reply.ending === "refusal") throw new ModelFailure("unavailable", "the summary came back empty");
  return { text: answer, isCut: false };
}
