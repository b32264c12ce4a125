import { noteToldSpent } from "../../state/moderation/limits.js";
import type { Origin } from "../../state/sessions/inbox.js";
import type { Failure } from "../../state/sessions/results.js";
import { today } from "../../state/usage/ledger.js";
import type { Change } from "../../storage/backend.js";
import type { Parts } from "../services.js";
import { capsOn } from "./caps.js";

/**
 * For a message that a spent budget turned away: the changes to store with the notice, or `undefined` if its sender has
 * had that notice in this chat today. A client that waits for a reply always gets one, as does a message that is too large.
 */
export async function tellOfSpentBudget(
  parts: Pick<Parts, "store" | "config" | "timeZone">,
  origin: Origin,
  reason: Failure,
): Promise<Change[] | undefined> {
  if (origin.policy.result || origin.policy.isWatched || reason === "exceeds_budget") return [];
  // With the limits in it, a budget that was raised and spent again is news.
  const news = [reason, today(parts), ...capsOn(parts.config, origin).map(({ limit }) => limit)].join(" ");
  const note = await noteToldSpent(parts.store, origin, news);
  return note && [note];
}
