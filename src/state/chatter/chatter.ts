import { clip, clipLine } from "../../base/text.js";
import { DAY_MS } from "../../base/time.js";
import { personId } from "../../core/channel/account.js";
import type { Conversation, EarlierMessage } from "../../core/channel/messages.js";
import type { Change, Fields, Store } from "../../storage/backend.js";
import { withoutErased } from "../people/erased.js";
import type { Heard } from "../sessions/transcript.js";
import { chatterGivenKey, chatterKey, chatterOfKey } from "./keys.js";

// Chatter is what is said in an admitted group, and not to the bot. Turns only read it, so that several sessions can be
// given the same messages, and so that an edit or an erasure has one place to look.

const MAX_AGE_MS = chatterKey.lifetime.ttlMs;
const MAX_TEXT_CHARS = 2000;
const MAX_NAME_CHARS = 64;

/** `serial` orders the messages that share a time. */
type Line = Heard & { serial: number };

const recordOf = (account: string, { id, threadId = "" }: Conversation) =>
  chatterKey({ account, chat: id, thread: threadId });

const dayOf = (atMs: number) => String(Math.floor(atMs / DAY_MS));

function linesIn(fields: Fields): Line[] {
  return Object.values(fields)
    .map((line): Line => JSON.parse(line))
    .sort(bySaying);
}

const bySaying = (a: Line, b: Line) => a.atMs - b.atMs || a.serial - b.serial;

/** A message as it is kept. Its files are named, and not fetched. */
export function toHeard(channelId: string, message: EarlierMessage, maxChars = MAX_TEXT_CHARS): Heard {
  const { id, sender, text, sentAtMs, attachments = [], isOwn } = message;
  const files = attachments.map(({ name, mediaType }) => `(a file: ${name ?? mediaType ?? "unnamed"})`);
  return {
    id,
    person: personId(channelId, sender.id),
    name: sender.name && clipLine(sender.name, MAX_NAME_CHARS),
    text: clip([text, ...files].filter(Boolean).join("\n"), maxChars),
    atMs: sentAtMs,
    ...(isOwn && { isOwn }),
  };
}

/** Of the last day, oldest first. */
export async function readChatter(store: Store, account: string, conversation: Conversation): Promise<Heard[]> {
  return linesIn(await store.get(recordOf(account, conversation)))
    .filter(({ atMs }) => atMs > store.now() - MAX_AGE_MS)
    .map(({ serial: _, ...heard }) => heard);
}

/** Adds messages, and drops all but the latest `limit`. One that is there already stays as it is, with any edit. */
export async function addChatter(
  store: Store,
  account: string,
  conversation: Conversation,
  { messages: said, limit }: { messages: readonly Heard[]; limit: number },
): Promise<void> {
  const record = recordOf(account, conversation);
  const [stored, messages] = await Promise.all([store.get(record), withoutErased(store, said, (heard) => heard)]);
  const earlier = linesIn(stored);
  const firstSerial = Math.max(0, ...earlier.map(({ serial }) => serial)) + 1;
  const unknown = new Map(messages.filter(({ id }) => !Object.hasOwn(stored, id)).map((heard) => [heard.id, heard]));
  const incoming = [...unknown.values()].map((heard, i) => ({ ...heard, serial: firstSerial + i }));

  const recent = [...earlier, ...incoming].filter(({ atMs }) => atMs > store.now() - MAX_AGE_MS);
  const kept = new Set(recent.sort(bySaying).slice(-limit));
  const added = incoming.filter((line) => kept.has(line));
  if (added.length === 0) return;

  const fields = Object.fromEntries([
    ...earlier.filter((line) => !kept.has(line)).map(({ id }) => [id, null]),
    ...added.map((line) => [line.id, JSON.stringify(line)]),
  ]);
  const authors = [...new Set(added.map(({ person }) => person))].map(
    (person): Change => ({
      op: "set",
      record: chatterOfKey({ person, day: dayOf(store.now()) }),
      fields: { [record]: conversation.parentId ?? conversation.id },
      ttlMs: chatterOfKey.lifetime.ttlMs,
    }),
  );
  await store.commit({ changes: [{ op: "set", record, fields, ttlMs: MAX_AGE_MS }, ...authors] });
}

/** Replaces the text of a kept message, or with `undefined` removes the message. It does nothing to any other. */
export async function reviseChatter(
  store: Store,
  account: string,
  conversation: Conversation,
  id: string,
  text: string | undefined,
): Promise<void> {
  const record = recordOf(account, conversation);
  const stored = await store.get(record);
  const line = Object.hasOwn(stored, id) ? stored[id] : undefined;
  if (line === undefined) return;

  const before: Line = JSON.parse(line);
  const edited = text && { ...before, text: clip(text, MAX_TEXT_CHARS), edits: (before.edits ?? 0) + 1 };
  if (edited && edited.text === before.text) return;

  const revised = edited ? JSON.stringify(edited) : null;
  await store.commit({
    guards: [{ record, field: id, equals: line }],
    changes: [{ op: "set", record, fields: { [id]: revised } }],
  });
}

/** Removes a person's messages from the chatter of every group, or only of the groups and servers with these ids. */
export async function forgetChatterOf(store: Store, person: string, within?: readonly string[]): Promise<void> {
  const lists = listsOf(store, person);
  const records = new Map(
    (await Promise.all(lists.map((list) => store.get(list)))).flatMap((list) => Object.entries(list)),
  );

  const changes = within ? [] : lists.map((record): Change => ({ op: "delete", record }));
  for (const [record, server] of records) {
    if (within && !within.some((id) => id === server || id === chatterKey.parse(record)?.chat)) continue;
    const own = linesIn(await store.get(record)).filter((line) => line.person === person);
    if (own.length > 0)
      changes.push({ op: "set", record, fields: Object.fromEntries(own.map(({ id }) => [id, null])) });
  }
  await store.commit({ changes });
}

/** A person's messages in the chatter of every group. */
export async function chatterOf(store: Store, person: string): Promise<(Heard & { account: string; chat: string })[]> {
  const lists = await Promise.all(listsOf(store, person).map((list) => store.get(list)));
  const lines = [...new Set(lists.flatMap(Object.keys))].map(async (record) => {
    const { account = "", chat = "" } = chatterKey.parse(record) ?? {};
    const own = linesIn(await store.get(record)).filter((line) => line.person === person);
    return own.map((line) => ({ ...line, account, chat }));
  });
  return (await Promise.all(lines)).flat();
}

function listsOf(store: Store, person: string): string[] {
  return [0, 1, 2].map((daysAgo) => chatterOfKey({ person, day: dayOf(store.now() - daysAgo * DAY_MS) }));
}

/** Tells a message from itself before an edit, so that a session is given each wording once. */
export const versionOf = ({ id, edits }: Heard) => (edits ? `${id} ${edits}` : id);

/** By `versionOf` a message, the position in the session's transcript at which it was given. */
export async function readGiven(store: Store, session: string): Promise<Map<string, number>> {
  const fields = await store.get(chatterGivenKey({ session }));
  return new Map(Object.entries(fields).map(([id, position]) => [id, Number(position)]));
}

/** Replaces all that `readGiven` read, so that the record is never longer than the chatter. */
export function saveGiven(session: string, given: ReadonlyMap<string, number>): Change[] {
  const record = chatterGivenKey({ session });
  const fields = Object.fromEntries([...given].map(([id, position]) => [id, String(position)]));
  return [
    { op: "delete", record },
    { op: "set", record, fields, ttlMs: chatterGivenKey.lifetime.ttlMs },
  ];
}
