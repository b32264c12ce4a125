import type { Model } from "../../core/provider/provider.js";
import { estimateTokens, takeTokens, usableTokens } from "../../models/providers/tokens.js";
import type { Entry, Trim } from "../../state/sessions/transcript.js";
import { shownEntries, trimmed } from "./history.js";
import { isAutomaticNote } from "./turn-note.js";

const PRUNED_CHARS = 1000;
/** Pruning spares the running turn and the one before it. */
const SPARED_TURNS = 2;
const TRIMMED_CHARS = [4000, 1000, 200];
export const RESULT_SHARE = 0.3;
/** A trim invalidates the provider's cache, so it makes room for several steps to come. */
const SHARE_AFTER_TRIM = 0.7;

/** The share of the window that one result may take. */
export const resultTokens = ({ contextWindow }: Model) => Math.floor(RESULT_SHARE * contextWindow);

/** How many characters of a text fit in `RESULT_SHARE` of the window. Scripts such as Arabic and CJK fit fewer. */
export function charsWithinShare(result: string, model: Model): number {
  return takeTokens(result, resultTokens(model)).length;
}

/** Shortens the tool results of older turns, if any is long. */
export function choosePrune(entries: readonly Entry[]): Trim | undefined {
  const shown = shownEntries(entries);
  const end = turnStarts(shown).at(-SPARED_TURNS) ?? 0;
  return tokensSaved(shown.slice(0, end), PRUNED_CHARS) > 0 ? trimUpTo(entries, end, PRUNED_CHARS) : undefined;
}

/** The trim that a prompt of this many tokens needs, or `undefined` if it already leaves room for an answer. */
export function trimToFit(entries: readonly Entry[], tokens: number, model: Model): Trim | undefined {
  const usable = usableTokens(model);
  if (tokens <= usable) return undefined;
  return chooseTrim(entries, { needed: tokens - usable, wanted: tokens - SHARE_AFTER_TRIM * usable });
}

/**
 * The mildest trim that frees `wanted` tokens, or else as many as can be. The latest results, which the model has yet
 * to see, are cut only if the others cannot free the `needed` ones.
 */
export function chooseTrim(
  entries: readonly Entry[],
  { needed, wanted }: { needed: number; wanted: number },
): Trim | undefined {
  const shown = shownEntries(entries);
  const choices = (end: number) =>
    TRIMMED_CHARS.map((maxChars) => ({ end, maxChars, saved: tokensSaved(shown.slice(0, end), maxChars) }));

  const latestCall = shown.findLastIndex((entry) => entry?.type === "assistant");
  const older = choices(Math.max(0, latestCall));
  const among = older.some(({ saved }) => saved >= needed) ? older : choices(shown.length);
  const choice = among.find(({ saved }) => saved >= wanted) ?? among.at(-1);
  return choice && choice.saved > 0 ? trimUpTo(entries, choice.end, choice.maxChars) : undefined;
}

/** The positions at which a turn begins. */
export function turnStarts(entries: readonly (Entry | undefined)[]): number[] {
  return entries.flatMap((entry, i) => {
    const before = entries[i - 1];
    // A post from outside is a turn of its own. Otherwise months of them would be one turn, which no cut could part.
    const followsMessage = before?.type === "user" && !isAutomaticNote(before.note);
    // A message that joins a turn begins it only if what came before it there is hidden.
    const goesOn = followsMessage || (entry?.type === "user" && entry.joins && before);
    return entry?.type === "user" && !goesOn ? [i] : [];
  });
}

function trimUpTo({ length }: readonly Entry[], end: number, maxChars: number): Trim {
  return { type: "trim", maxChars, count: length, spared: length - end };
}

function tokensSaved(entries: readonly (Entry | undefined)[], maxChars: number): number {
  return entries.reduce(
    (sum, entry) =>
      entry?.type === "tool" ? sum + estimateTokens(entry.text) - estimateTokens(trimmed(entry.text, maxChars)) : sum,
    0,
  );
}
