import { readDuration, refuseTime } from "../../base/duration.js";
import { isOn, senderIdOf } from "../../core/channel/account.js";
import type { Channel } from "../../core/channel/channel.js";
import { forgetChatterOf } from "../../state/chatter/chatter.js";
import { bansOf, EVERYWHERE, isBanned } from "../../state/moderation/bans.js";
import { loadPairing, type Pairing } from "../../state/pairing/pairing.js";
import { pendingSessions, readInbox } from "../../state/sessions/inbox.js";
import { dropEntriesOf } from "../../state/sessions/session.js";
import { personOfSession } from "../../state/sessions/session-key.js";
import type { ChatConfig } from "../config.js";
import type { Parts } from "../services.js";

export function isOwnerByName({ ownerAllowFrom }: ChatConfig["commands"], { person, isOwner }: Pairing): boolean {
  return isOwner || ownerAllowFrom.includes(person);
}

/** Whether the person's id has the shape of that channel's ids. A name with an @ never has. */
export function couldBeOn(
  { id, personIdShape = /^[^@*]{1,200}$/ }: Pick<Channel, "id" | "personIdShape">,
  person: string,
): boolean {
  return isOn(id, person) && personIdShape.test(senderIdOf(id, person));
}

/** When a ban or a pause of that length ends, if it has one. Throws for a length that cannot be read. */
export function endAfter(duration: string | undefined, nowMs: number): number | undefined {
  if (duration === undefined) return undefined;
  return nowMs + (readDuration(duration) || refuseTime(duration, "must be longer than zero."));
}

/**
 * Makes a stored ban reach what came before it: the person's chatter, their running turns and their waiting messages.
 * It goes by the bans that are stored now, so it is safe to repeat.
 */
export async function enforceBans(
  { store, accounts, queue, broadcast }: Pick<Parts, "store" | "accounts" | "queue" | "broadcast">,
  person: string,
): Promise<void> {
  const pairing = await loadPairing(store, person);
  const places = bansOf(pairing, store.now()).map(({ where }) => where);
  await forgetChatterOf(store, person, places.includes(EVERYWHERE) ? undefined : places);

  const own = accounts.filter(({ channelId }) => isOn(channelId, person));
  const pending = (await Promise.all(own.map(({ key }) => pendingSessions(store, key)))).flat();
  for (const session of pending.filter((key) => (personOfSession(key) ?? person) === person)) {
    const entries = (await readInbox(store, session)).filter(
      (entry) =>
        entry.person === person && !entry.isOwner && isBanned(pairing, entry.replyTo.conversation, store.now()),
    );
    if (entries.length === 0) continue;
    const upToMs = Math.max(store.now(), ...entries.map(({ acceptedAtMs }) => acceptedAtMs));
    await store.commit({ changes: [dropEntriesOf(session, person, upToMs)] });
    broadcast.publish({ type: "dropped", session, person });
    await queue.wake(session);
  }
}
