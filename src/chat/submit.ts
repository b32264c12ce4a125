import { waitWhile } from "../base/time.js";
import type { BotEvent } from "../state/events.js";
import { hasChatLog } from "../state/outbox/chat-log.js";
import type { Reply } from "../state/outbox/outbox.js";
import { addToInbox, type InboxEntry, isBusy, type MessageEntry } from "../state/sessions/inbox.js";
import { readResult, type TurnResult } from "../state/sessions/results.js";
import type { Session } from "../state/sessions/session.js";
import type { Change, Guard, Store } from "../storage/backend.js";
import type { Recipient } from "./access/recipients.js";
import type { Settings } from "./directives/settings.js";
import type { Services } from "./services.js";

export interface Submission {
  session: string;
  /** Each carries the policy that it is run by. */
  entries: readonly InboxEntry[];
  /** If one of these fails, the submission is a repeat, and nothing is stored. */
  guards?: Guard[];
  /** Whatever else must be stored with the entries, or not at all. */
  changes?: readonly Change[];
  /** What to broadcast after the commit, and before a worker is woken. */
  announce?(isNew: boolean): BotEvent[];
}

export interface Submitted {
  isNew: boolean;
  /**
   * For an entry whose result goes to its caller: hands over the turn's messages, each once, and resolves with its result.
   * It resolves with `undefined` if the signal aborts first, and can then be called again, or if the entry has left no result.
   */
  follow(signal: AbortSignal, onMessage?: (message: Reply) => void): Promise<TurnResult | undefined>;
}

/** The one way to start a turn: stores the entries in one commit, and wakes their session. */
export async function submit(
  { store, queue, broadcast }: Pick<Services, "store" | "queue" | "broadcast">,
  { session, entries, guards, changes = [], announce }: Submission,
): Promise<Submitted> {
  // A command that runs its own turns beside a deployment must not have them taken over by that one's sweep.
  const isSwept = !queue.isPrivate || entries.some(({ policy }) => policy.sendsToChat);
  const isNew = await store.commit({ guards, changes: [...changes, ...addToInbox(session, entries, { isSwept })] });

  for (const event of announce?.(isNew) ?? []) broadcast.publish(event);
  if (entries.some(({ policy }) => policy.isWatched)) broadcast.publish({ type: "session", session });
  // Also for a repeat: the first may have been stored by a process that died before it got this far.
  if (entries.length > 0) await queue.wake(session);

  const destination = entries.at(-1)?.policy.result;
  const follow = destination?.to === "caller" ? follower(store, session, destination.id) : async () => undefined;
  return { isNew, follow };
}

/** The entry for a prompt that no message brought. Its text is never read for directives. */
export function entryFor(
  { account, person, sender, replyTo, locale }: Recipient,
  { stops, interrupts, revisions }: Session,
  { scope, overrides }: Settings,
  work: Pick<
    MessageEntry,
    "text" | "isOwner" | "isAuthorized" | "isStranger" | "groupBudget" | "space" | "policy" | "acceptedAtMs"
  >,
): MessageEntry {
  return {
    kind: "message",
    ...work,
    policy: { ...work.policy, isWatched: hasChatLog(replyTo) },
    stops,
    interrupts,
    agentId: scope.agent.id,
    channelId: account.channelId,
    replyTo,
    messageId: "",
    person,
    senderName: sender.name,
    locale,
    canPreview: false,
    overrides,
    revisions,
  };
}

/** It reads the store, so it makes no difference which process runs the turn, or how often that is resumed. */
function follower(store: Store, session: string, id: string): Submitted["follow"] {
  let handedOver = 0;
  let result: TurnResult | undefined;

  return async (signal, onMessage) => {
    await waitWhile(async () => {
      // The inbox first: the commit that empties it also stores the result.
      const mayCome = await isBusy(store, session);
      const stored = await readResult(store, session, id);
      for (const message of stored.messages.slice(handedOver)) onMessage?.(message);
      handedOver = stored.messages.length;
      result = stored.result;
      return mayCome && !result;
    }, signal);
    return result;
  };
}
