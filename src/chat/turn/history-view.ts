import { toMessages } from "../../agent/context/history.js";
import type { Message } from "../../core/provider/provider.js";
import { estimateMessages } from "../../models/providers/tokens.js";
import type { FencedSession } from "./fenced-session.js";

const TAIL_TOKENS = 4000;

export const seesWholeHistory = ({ head }: FencedSession) => head.policy.history === "whole";

/** What the model is shown in this turn: by its policy, everything, the last few turns or none. */
export function shownMessages(session: FencedSession, provider: string): Message[] {
  if (seesWholeHistory(session)) return toMessages(session.history, provider);
  // A summary that this turn wrote is of the history that it may not see.
  const own = toMessages(
    session.turnEntries.filter(({ type }) => type !== "compaction"),
    provider,
  );
  if (session.head.policy.history === "none") return own;

  const all = toMessages(session.history, provider);
  let tail = own;
  let tokens = 0;
  // It starts with the turn's own first message, which takes in any unanswered ones before it.
  for (let i = all.length - own.length; i >= 0; i -= 1) {
    tokens += estimateMessages(all.slice(i, i + 1));
    if (tokens > TAIL_TOKENS) break;
    if (all[i]?.role === "user") tail = all.slice(i);
  }
  return tail;
}
