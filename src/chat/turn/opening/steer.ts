import { type InboxEntry, leading, readInbox } from "../../../state/sessions/inbox.js";
import { mayBeBatched } from "../../../state/sessions/policy.js";
import { revised } from "../../../state/sessions/revised.js";
import { queue } from "../../directives/builtin.js";
import { settingsOf } from "../../directives/settings.js";
import { repliesIn } from "../steps.js";
import type { Turn } from "../turn.js";
import { isMessage, MAX_COLLECTED, mayShareTurn } from "./gather.js";
import { openMessages, userEntry } from "./user-entries.js";

/**
 * Between two steps, adds the messages that have arrived under `/queue steer` to the turn. One commit puts them in the
 * transcript and counts them among the turn's inbox entries, so after a crash each has either joined or still waits.
 */
export async function steer(turn: Turn, restartTimeLimit: () => void): Promise<void> {
  const { parts, session } = turn;
  const { head } = session;
  const { entryCount } = turn.checkpoint;
  if (repliesIn(session.turnEntries).length === 0 || !mayBeBatched(head.policy)) return;

  const waiting = revised(await readInbox(parts.store, session.key, { limit: MAX_COLLECTED }), entryCount).slice(
    entryCount,
  );
  const joining = leading(waiting, (entry) => {
    // The rest of an album may be still to come.
    if (!isMessage(entry) || entry.bundleId || settingsOf(parts, entry).get(queue) !== "steer") return false;
    return mayShareTurn(withoutQueueMode(entry), withoutQueueMode(head));
  }).filter(isMessage);
  if (joining.length === 0) return;

  const { opened, send } = await openMessages(turn, joining, restartTimeLimit);
  await session.commit({
    append: opened.map((each) => ({ ...userEntry(turn, each), joins: true })),
    send,
    progress: { turn: turn.amend({ entryCount: entryCount + joining.length }) },
  });
}

/** A person may choose `steer` while the turn that they want to steer is already running. */
function withoutQueueMode(entry: InboxEntry): InboxEntry {
  const { [queue.name]: _, ...overrides } = entry.overrides;
  return { ...entry, overrides };
}
