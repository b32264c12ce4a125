import { withTimeLimit } from "../../../base/abort.js";
import { SECOND_MS, waitWhile } from "../../../base/time.js";
import { countUnsentIn } from "../../../state/outbox/outbox.js";
import { type InboxEntry, leading, readInbox, reorderInbox } from "../../../state/sessions/inbox.js";
import { mayBeBatched } from "../../../state/sessions/policy.js";
import type { Session } from "../../../state/sessions/session.js";
import type { Store } from "../../../storage/backend.js";
import type { Snapshot } from "../../services.js";

// In a group, senders share an inbox and topics share an outbox. These keep one's backlog from holding up the others.

/** A sender goes first who has at least this many fewer messages waiting. */
const MIN_LEAD = 3;
const MAX_UNSENT_IN_TOPIC = 2;
/** While a platform takes nothing, turns go on at this pace. */
const MAX_WAIT_MS = 10 * SECOND_MS;

/**
 * Moves the messages of the sender with the fewest waiting ahead of another's backlog, and resolves with whether it did.
 * Each sender's messages keep their order, and nothing passes a command or a job.
 */
export async function letOthersPass(store: Store, session: Session): Promise<boolean> {
  // While a turn is shelved, `makeWay` decides the order.
  if (session.progress.shelved?.length) return false;
  const entries = await readInbox(store, session.key);
  const movable = leading(
    entries,
    ({ kind, policy, stops, interrupts }) =>
      kind === "message" && mayBeBatched(policy) && stops === session.stops && interrupts === session.interrupts,
  );
  const turns = new Map<string, Set<string>>();
  for (const entry of movable)
    turns.set(entry.person, (turns.get(entry.person) ?? new Set<string>()).add(turnOf(entry)));

  const senders = [...turns].map(([person, { size }]) => ({ person, size }));
  const [first] = senders;
  const [lightest] = senders.toSorted((a, b) => a.size - b.size);
  if (!first || !lightest || first.size - lightest.size < MIN_LEAD) return false;

  const ahead = movable.filter(({ person }) => person === lightest.person);
  return store.commit(reorderInbox(session, [...ahead, ...entries.filter((entry) => !ahead.includes(entry))]));
}

const turnOf = (entry: InboxEntry) => (entry.kind === "message" && entry.bundleId) || entry.messageId;

/**
 * In a paced group, waits while a topic's earlier answers are unsent, so that they cannot fill the group's outbox.
 * Resolves with whether it had to.
 */
export async function untilTopicHasRoom(
  store: Store,
  { accounts }: Snapshot,
  { replyTo }: InboxEntry,
  parent: AbortSignal,
): Promise<boolean> {
  const account = accounts.find(({ key }) => key === replyTo.account);
  if (!account?.paced || !account.channel.rates?.group) return false;
  const isFull = async () => (await countUnsentIn(store, replyTo)) >= MAX_UNSENT_IN_TOPIC;
  if (!(await isFull())) return false;
  await withTimeLimit(
    { limitMs: MAX_WAIT_MS, parent, reason: () => new Error("The outbox is still full.") },
    (signal) => waitWhile(isFull, signal),
  );
  return true;
}
