import { isDeepStrictEqual } from "node:util";
import { pause } from "../../../base/time.js";
import { type InboxEntry, isNewMessage, leading, type MessageEntry } from "../../../state/sessions/inbox.js";
import { mayBeBatched } from "../../../state/sessions/policy.js";
import { readRevisedInbox } from "../../../state/sessions/revised.js";
import { queue as queueMode } from "../../directives/builtin.js";
import { settingsOf } from "../../directives/settings.js";
import type { Parts, Snapshot } from "../../services.js";
import type { FencedSession } from "../fenced-session.js";

export const MAX_COLLECTED = 50;
const MAX_ALBUM = 10;
// Nothing marks the last part of an album or a long text, so that is taken to be whole once no more has come for this long.
const QUIET_MS = 700;

/** The messages that a turn answers: the head of the inbox, and those that go with it. A resumed turn keeps its own. */
export async function gatherMessages(
  parts: Snapshot & Pick<Parts, "store" | "registry">,
  session: FencedSession,
  following: InboxEntry | undefined,
  signal: AbortSignal,
): Promise<MessageEntry[]> {
  const { head, key, progress } = session;
  if (head.kind !== "message") return [];

  const readUpTo = async (limit: number) => (await readRevisedInbox(parts.store, key, limit)).entries;
  if (progress.turn) return (await readUpTo(progress.turn.entryCount)).filter(isMessage);
  if (head.resumes) return [head];
  // A message that is deleted while its turn gathers is answered all the same, and hidden afterwards.
  const readFromHead = async () => {
    const [first = head, ...rest] = await readUpTo(MAX_COLLECTED);
    return [isMessage(first) ? first : head, ...rest];
  };
  if (head.bundleId || head.cut === "likely" || (following && mayJoin([head], following)))
    return gatherParts(readFromHead, signal);
  const isAlone = !mayBeBatched(head.policy) || head.retries !== undefined;
  if (isAlone || settingsOf(parts, head).get(queueMode) !== "collect") return [head];
  return leading([head, ...(await readFromHead()).slice(1)], (entry) => mayShareTurn(entry, head)).filter(isMessage);
}

async function gatherParts(read: () => Promise<InboxEntry[]>, signal: AbortSignal): Promise<MessageEntry[]> {
  let countBefore = 0;
  for (;;) {
    const entries = await read();
    const end = entries.findIndex((entry, i) => i > 0 && !mayJoin(entries.slice(0, i), entry));
    const parts = entries.slice(0, end < 0 ? undefined : end).filter(isMessage);
    const isWholeAlbum = parts.length === MAX_ALBUM && parts.every(({ bundleId }) => bundleId);
    const mayGrow = parts.length > countBefore && end < 0 && parts.length < MAX_COLLECTED && !isWholeAlbum;
    if (!mayGrow || signal.aborted) return parts;
    countBefore = parts.length;
    await pause(QUIET_MS, signal);
  }
}

/** Whether an entry is a further part of the album, the long text or the forwarding that `parts` are. */
export function mayJoin(parts: readonly InboxEntry[], entry: InboxEntry): boolean {
  const last = parts.at(-1);
  if (!last || !isNewMessage(last) || !isNewMessage(entry) || parts.length >= MAX_COLLECTED) return false;
  if (entry.person !== last.person) return false;
  return entry.follows === last.messageId || (entry.bundleId !== undefined && entry.bundleId === last.bundleId);
}

/** Only the same sender's messages, under the same rights, settings and policy, can be answered as one. */
export function mayShareTurn(entry: InboxEntry, head: InboxEntry): boolean {
  const shared = [
    "person",
    "isOwner",
    "isAuthorized",
    "replyTo",
    "overrides",
    "space",
    "stops",
    "interrupts",
    "policy",
  ] as const;
  return (
    isNewMessage(entry) && !entry.whilePaused && shared.every((field) => isDeepStrictEqual(entry[field], head[field]))
  );
}

export function isMessage(entry: InboxEntry): entry is MessageEntry {
  return entry.kind === "message";
}
