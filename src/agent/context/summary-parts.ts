import type { Model } from "../../core/provider/provider.js";
import { asText } from "../../models/providers/messages.js";
import { estimateMessages, estimateTokens, usableTokens } from "../../models/providers/tokens.js";
import type { Entry } from "../../state/sessions/transcript.js";
import { currentSummary, isSpoken, shownEntries, toMessages } from "./history.js";
import { turnStarts } from "./trimming.js";
import { isAutomaticNote } from "./turn-note.js";

const RECENT_TURNS = 2;
const RECENT_SHARE = 0.2;
/** Room for the line that says how many runs are left out. */
const REMARK_TOKENS = 20;

/** As much of a history as one call is to summarize. */
export interface Part {
  /** How many entries the summary will stand for. */
  end: number;
  text: string;
}

/**
 * How many entries to summarize: all but the last few turns, if those are small, and never past `limit`.
 * The cut falls where a turn begins, so no tool call is parted from its result.
 */
export function chooseCut(
  entries: readonly Entry[],
  { limit, keepRecent, model }: { limit: number; keepRecent: boolean; model: Model },
): number {
  const starts = turnStarts(shownEntries(entries)).filter((start) => start > 0 && start < limit);
  const isSmall = (start: number) =>
    estimateMessages(toMessages(entries.slice(start), model.provider)) <= RECENT_SHARE * model.contextWindow;
  return (keepRecent ? starts.slice(-RECENT_TURNS).find(isSmall) : undefined) ?? limit;
}

/**
 * The summary so far and the oldest whole turns before `cut` that fit one call, or the first alone if none does.
 * Scheduled runs never make a second call necessary: where there is no room for all, the oldest are left out.
 */
export function choosePart(entries: readonly Entry[], cut: number, model: Model): Part | undefined {
  const turns = turnsBefore(entries, cut, model);
  if (turns.length === 0) return undefined;

  // The previous summary is stored after the turns that it left whole, so it may lie beyond the cut.
  const previous = currentSummary(entries);
  const texts = previous ? [`Summary so far:\n${previous.summary}`] : [];
  let room = usableTokens(model) - estimateTokens(texts.join("")) - REMARK_TOKENS;

  const leftOut = runsToLeaveOut(turns, room);
  const wanted = turns.filter((turn) => !leftOut.has(turn));
  const taken: PastTurn[] = [];
  for (const turn of wanted) {
    room -= turn.tokens;
    if (room < 0 && taken.length > 0) break;
    taken.push(turn);
  }

  const end = wanted[taken.length]?.start ?? cut;
  const missing = [...leftOut].filter(({ start }) => start < end).length;
  if (missing > 0) texts.push(`[${missing} earlier runs of scheduled jobs and checks are left out.]`);
  return { end, text: [...texts, ...taken.map(({ text }) => text)].join("\n\n") };
}

interface PastTurn {
  start: number;
  text: string;
  tokens: number;
  isScheduled: boolean;
}

function turnsBefore(entries: readonly Entry[], cut: number, { provider }: Model): PastTurn[] {
  const shown = shownEntries(entries).slice(0, cut);
  const starts = turnStarts(shown);
  return starts.map((start, i) => {
    // Trims and withdrawals have been applied, and would now count from the wrong place.
    const own = shown.slice(start, starts[i + 1]).flatMap((entry) => (entry && isSpoken(entry) ? entry : []));
    const text = toMessages(own, provider).map(asText).join("\n\n");
    const isScheduled = own.every((entry) => entry.type !== "user" || isAutomaticNote(entry.note));
    return { start, text, tokens: estimateTokens(text) + 1, isScheduled };
  });
}

/** If not all fit, the latest runs get half of the room that people's turns leave, since the sizes are estimates. */
function runsToLeaveOut(turns: readonly PastTurn[], room: number): Set<PastTurn> {
  const sizeOf = (some: readonly PastTurn[]) => some.reduce((sum, { tokens }) => sum + tokens, 0);
  if (sizeOf(turns) <= room) return new Set();

  const runs = turns.filter(({ isScheduled }) => isScheduled);
  let spare = (room - sizeOf(turns) + sizeOf(runs)) / 2;
  const lastLeftOut = runs.findLastIndex(({ tokens }) => {
    spare -= tokens;
    return spare < 0;
  });
  return new Set(runs.slice(0, lastLeftOut + 1));
}
