import { personId } from "../../core/channel/account.js";
import type { Change, Fields } from "../../storage/backend.js";
import type { Item, OpenedBackend } from "../../storage/contents.js";
import { FORMAT_VERSION, readMeta, stampFormat } from "../../storage/format.js";
import { acquireLease } from "../../storage/lease.js";
import { findKind } from "../catalog.js";
import type { Cursor } from "../channels/cursors.js";
import { cursorKey } from "../channels/keys.js";
import { splitKey } from "../kinds.js";
import { undeliveredKey } from "../outbox/keys.js";
import { markUndelivered } from "../outbox/undelivered.js";
import { pairingKey } from "../pairing/keys.js";
import { enterPerson, noteChat } from "../people/people.js";
import { enterInDirectory, enterInSearch, markListed } from "../sessions/directory.js";
import { indexEntries } from "../sessions/inbox.js";
import { inboxKey, sessionNameKey, sessionNamesKey, sessionStateKey, transcriptKey } from "../sessions/keys.js";
import type { Progress } from "../sessions/session.js";
import { peerKeyOf, personOfSession } from "../sessions/session-key.js";
import type { Entry } from "../sessions/transcript.js";
import { upgradeEntry } from "../sessions/upgrade.js";
import { spendLineKey } from "../usage/keys.js";
import { indexLine } from "../usage/ledger.js";
import { indexOldImages } from "./old-images.js";
import { chatOfSession } from "./session-chats.js";

const CHANGES_PER_COMMIT = 1000;

/**
 * Takes data in format 1 to format 2, which is indexed by person and by name. It changes only indexes, and stamps the new format last,
 * so if it is broken off, the data is still whole and the next start does it again.
 */
export async function migrate({ store, contents }: Pick<OpenedBackend<unknown>, "store" | "contents">): Promise<void> {
  const lease = await acquireLease(store, "migration", { signal: new AbortController().signal, onWait() {} });
  try {
    if (Number((await readMeta(store)).format) === FORMAT_VERSION) return;
    const changesFor = indexer();
    let changes: Change[] = [];
    for await (const item of contents.read()) {
      changes.push(...changesFor(item));
      if (changes.length < CHANGES_PER_COMMIT) continue;
      await store.commit({ changes });
      changes = [];
    }
    await store.commit({ changes: [...changes, stampFormat()] });
  } finally {
    await lease.release();
  }
}

/** Returns a function that is shown each piece of a store once, with a log's pieces in order, and indexes it. */
function indexer(): (item: Item) => Change[] {
  let log = { key: "", length: 0 };

  return (item) => {
    const { kind, parts = {} } = findKind(item) ?? {};
    const { session = "", person = "", date = "", line = "", account = "" } = parts;

    if (item.kind === "log" && kind === transcriptKey) {
      const start = log.key === item.key ? log.length : 0;
      log = { key: item.key, length: start + item.values.length };
      const entries = item.values.map((value): Entry => JSON.parse(value));
      const authors = entries.flatMap((entry) => (entry.type === "user" ? entry.person : []));
      return [...enter(session, authors), ...entries.flatMap((entry, i) => indexOldImages(session, start + i, entry))];
    }
    if (item.kind === "log" && kind === inboxKey) {
      const entries = item.values.map((value) => upgradeEntry(JSON.parse(value)));
      return [...indexEntries(session, entries), ...entries.flatMap((entry) => enterPerson(entry.person))];
    }
    if (item.kind === "index" && kind === sessionNamesKey) return item.members.flatMap(reindexName);
    if (item.kind !== "record") return [];

    const { name, reply, cursor, activeAtMs } = item.fields;
    const owner = personOfSession(session);
    if (kind === sessionStateKey)
      return [...enter(session, []), ...(activeAtMs ? [] : listUnused(session, item.fields))];
    if (kind === sessionNameKey && owner) return enterPerson(owner, { name });
    if (kind === pairingKey) return enterPerson(person, { name });
    if (kind === cursorKey && cursor) return enterDirectChat(account, JSON.parse(cursor));
    if (kind === spendLineKey) return [indexLine(date, line)];
    return kind === undeliveredKey && reply ? markUndelivered(JSON.parse(reply)) : [];
  };
}

/** The list of sessions is left alone, as it is in the order of activity already. */
function reindexName([member, score]: [string, number]): Change[] {
  const [session, name]: [string, string] = JSON.parse(member);
  const entry = enterInSearch(session, { name: name || undefined }, -score);
  return [...entry, { op: "unindex", index: sessionNamesKey(), member }];
}

/** Format 1 did not list a session in which only schedules had run. */
function listUnused(session: string, { progress }: Fields): Change[] {
  if (!progress) return [];
  const { lastCallAtMs = 0 }: Progress = JSON.parse(progress);
  return [...enterInDirectory(session, {}, lastCallAtMs), markListed(session, {})];
}

function enter(session: string, authors: readonly string[]): Change[] {
  const people = new Set([...authors, ...[personOfSession(session) ?? []].flat()]);
  return [...people].flatMap((person) => [...enterPerson(person), noteChat(person, chatOfSession(session))]);
}

/** Only its cursor tells the id of a direct chat on Slack or Discord. It does not tell the agent, so the session has none. */
function enterDirectChat(account: string, { conversation, personId: id }: Cursor): Change[] {
  if (id === undefined || id === conversation.id) return [];
  const [channelId = "", accountId = ""] = splitKey(account);
  const session = peerKeyOf("", { channelId, accountId }, { kind: "direct", id });
  return [noteChat(personId(channelId, id), { session, account, chat: conversation.id })];
}
