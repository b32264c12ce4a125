import { isDeepStrictEqual } from "node:util";
import { pause } from "../../../base/time.js";
import { type InboxEntry, leading, type MessageEntry, readInbox } from "../../../state/sessions/inbox.js";
import { mayBeBatched } from "../../../state/sessions/policy.js";
import { queue as queueMode } from "../../directives/builtin.js";
import { settingsOf } from "../../directives/settings.js";
import type { Parts, Snapshot } from "../../services.js";
import type { FencedSession } from "../fenced-session.js";

export const MAX_COLLECTED = 50;
const MAX_PARTS = 10;
// Nothing marks the last photo of an album, so it is taken to be whole once no more has come for this long.
const QUIET_MS = 700;

/** The messages that a turn answers: the head of the inbox, and those that go with it. A resumed turn keeps its own. */
export async function gatherMessages(
  parts: Snapshot & Pick<Parts, "store" | "registry">,
  session: FencedSession,
  signal: AbortSignal,
): Promise<MessageEntry[]> {
  const { head, key, progress } = session;
  if (head.kind !== "message") return [];

  const readUpTo = (limit: number) => readInbox(parts.store, key, { limit });
  if (progress.turn) return (await readUpTo(progress.turn.entryCount)).filter(isMessage);
  if (head.bundleId) return gatherBundle(head, () => readUpTo(MAX_PARTS), signal);
  const isAlone = !mayBeBatched(head.policy) || head.retries !== undefined;
  if (isAlone || settingsOf(parts, head).get(queueMode) !== "collect") return [head];
  return leading(await readUpTo(MAX_COLLECTED), (entry) => mayShareTurn(entry, head)).filter(isMessage);
}

async function gatherBundle(
  { bundleId, person }: MessageEntry,
  read: () => Promise<InboxEntry[]>,
  signal: AbortSignal,
): Promise<MessageEntry[]> {
  const isPart = (entry: InboxEntry) => isMessage(entry) && entry.bundleId === bundleId && entry.person === person;

  let countBefore = 0;
  for (;;) {
    const entries = await read();
    const bundle = leading(entries, isPart).filter(isMessage);
    const mayGrow = bundle.length > countBefore && bundle.length === entries.length && bundle.length < MAX_PARTS;
    if (!mayGrow || signal.aborted) return bundle;
    countBefore = bundle.length;
    await pause(QUIET_MS, signal);
  }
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
    isMessage(entry) &&
    entry.retries === undefined &&
    shared.every((field) => isDeepStrictEqual(entry[field], head[field]))
  );
}

export function isMessage(entry: InboxEntry): entry is MessageEntry {
  return entry.kind === "message";
}
