import { shownEntries } from "../../../agent/context/history.js";
import { chatLine, chatLineIn } from "../../../agent/context/turn-note.js";
import { resultLimit } from "../../../agent/tools/toolbox.js";
import { untilAborted, withTimeLimit } from "../../../base/abort.js";
import { messageOf } from "../../../base/errors.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Account } from "../../../core/channel/account.js";
import { personId } from "../../../core/channel/account.js";
import type { EarlierMessage } from "../../../core/channel/messages.js";
import { readChatter, readGiven, saveGiven, toHeard, versionOf } from "../../../state/chatter/chatter.js";
import { isBanned } from "../../../state/moderation/bans.js";
import { loadPairing } from "../../../state/pairing/pairing.js";
import { withoutErased } from "../../../state/people/erased.js";
import type { MessageEntry } from "../../../state/sessions/inbox.js";
import type { Entry, Heard } from "../../../state/sessions/transcript.js";
import type { Change } from "../../../storage/backend.js";
import { historyLimitIn } from "../../access/places.js";
import type { Turn } from "../turn.js";

const MAX_CHATTER_CHARS = 12_000;
const MAX_THREAD_CHARS = 24_000;
const MAX_THREAD_MESSAGES = 100;
const MAX_FIRST_MESSAGE_CHARS = 8000;
/** About what the line that names a message's author takes. */
const HEADING_CHARS = 70;
const THREAD_READ_LIMIT_MS = 10 * SECOND_MS;

/** What the people in a chat can see around a question, and the model has not been told yet. */
export interface EarlierMessages {
  heard: Heard[];
  /** Lines for the note of the turn's first message. */
  notes: string[];
  /** The message that the thread hangs from. */
  first?: EarlierMessage;
  /** To be stored with the entry that holds `heard`. */
  changes: Change[];
}

/** A direct message outside a thread reads nothing. `opens` says whether the model has yet to see a message here. */
export async function readEarlierMessages(
  turn: Turn,
  messages: readonly MessageEntry[],
  { opens }: { opens: boolean },
): Promise<EarlierMessages> {
  const { parts, session } = turn;
  const { replyTo, policy, messageId, chat } = session.head;
  const { kind, threadId } = replyTo.conversation;
  const account = parts.accounts.find(({ key }) => key === replyTo.account);
  if (!account || !policy.readsChat || (kind === "direct" && threadId === undefined))
    return { heard: [], notes: [], changes: [] };

  // After /new, the thread is what the person wants left behind.
  const joinsThread = opens && session.progress.historyStart === 0 && ![undefined, messageId].includes(threadId);
  const shown = shownEntries(session.history);
  const [thread, chatter] = await Promise.all([
    joinsThread ? readThread(turn, account) : [],
    newChatter(turn, account, messages, shown),
  ]);

  const [first, ...replies] = thread ?? [];
  const opening = first ? [toHeard(account.channelId, first, MAX_FIRST_MESSAGE_CHARS)] : [];
  const rest = first ? replies.map((reply) => toHeard(account.channelId, reply)) : chatter.heard;
  const maxChars = resultLimit(turn.settings.scope.model.contextWindow, first ? MAX_THREAD_CHARS : MAX_CHATTER_CHARS);
  const latest = latestWithin(first ? rest.slice(-MAX_THREAD_MESSAGES) : rest, maxChars - sizeOf(opening));

  const line = chat && chatLine(chat);
  const lastLine = shown.flatMap((entry) => (entry?.type === "user" && chatLineIn(entry.note)) || []).at(-1);
  return {
    heard: [...opening, ...latest],
    notes: [
      ...(line && line !== lastLine ? [line] : []),
      ...(thread ? [] : ["[The earlier messages of this thread could not be read.]"]),
      ...(latest.length < rest.length ? ["[Some of the earlier messages were left out, to save room.]"] : []),
    ],
    first,
    changes: chatter.changes,
  };
}

/** `undefined` if the platform fails to show it. The question is answered all the same. */
async function readThread(turn: Turn, account: Account): Promise<EarlierMessage[] | undefined> {
  const { replyTo, messageId: beforeId } = turn.session.head;
  const historyLimit = historyLimitIn(account, replyTo.conversation);
  // One more than is shown, to learn whether any are left out.
  const query = { conversation: replyTo.conversation, beforeId, limit: historyLimit > 0 ? MAX_THREAD_MESSAGES + 1 : 0 };
  const limit = { limitMs: THREAD_READ_LIMIT_MS, parent: turn.signal, reason: () => new Error("It took too long.") };
  try {
    const thread = await withTimeLimit(limit, (signal) =>
      turn.watch.waitFor(() => untilAborted(signal, account.channel.readThread?.({ ...query, signal }) ?? [])),
    );
    const kept = await withoutErased(turn.parts.store, thread, (message) => toHeard(account.channelId, message));
    return await withoutBanned(turn, kept);
  } catch (error) {
    turn.signal.throwIfAborted();
    turn.parts.log.warn(`Could not read a thread on ${replyTo.account}: ${messageOf(error)}`);
    return undefined;
  }
}

async function withoutBanned(
  { parts: { store }, session: { head } }: Turn,
  thread: EarlierMessage[],
): Promise<EarlierMessage[]> {
  const authorOf = ({ sender }: EarlierMessage) => personId(head.channelId, sender.id);
  const authors = await Promise.all([...new Set(thread.map(authorOf))].map((person) => loadPairing(store, person)));
  const banned = authors.filter((author) => isBanned(author, head.replyTo.conversation, store.now()));
  return thread.filter((message) => !banned.some(({ person }) => person === authorOf(message)));
}

/** The chatter that this session has not been given, or was given only in a turn that has since been withdrawn. */
async function newChatter(
  { parts: { store }, session }: Turn,
  account: Account,
  messages: readonly MessageEntry[],
  shown: readonly (Entry | undefined)[],
): Promise<Pick<EarlierMessages, "heard" | "changes">> {
  const { replyTo, messageId } = session.head;
  const { conversation } = replyTo;
  const historyLimit = historyLimitIn(account, conversation);
  if (conversation.kind === "direct" || historyLimit === 0) return { heard: [], changes: [] };

  // A question that opens a thread was asked in the chat itself.
  const askedIn = conversation.threadId === messageId ? { ...conversation, threadId: undefined } : conversation;
  const [chatter, before] = await Promise.all([
    readChatter(store, account.key, askedIn),
    readGiven(store, session.key),
  ]);

  const { historyStart } = session.progress;
  const stillHolds = (position: number) => position < historyStart || shown[position - historyStart]?.type === "user";
  const given = new Map([...before].filter(([, position]) => stillHolds(position)));
  // A retry moves its messages to a new entry.
  for (const [i, entry] of shown.entries()) {
    if (entry?.type === "user") for (const heard of entry.heard ?? []) given.set(versionOf(heard), historyStart + i);
  }
  const fresh = chatter.slice(-historyLimit).filter((heard) => !given.has(versionOf(heard)));
  if (fresh.length === 0) return { heard: [], changes: [] };

  return {
    // A message is both chatter and part of the question if the mention came later, as in an album's last photo.
    heard: fresh.filter(({ id }) => !messages.some((message) => message.messageId === id)),
    changes: saveGiven(session.key, new Map(chatter.map(versionOf).map((key) => [key, given.get(key) ?? session.end]))),
  };
}

const sizeOf = (messages: readonly Heard[]) => messages.reduce((sum, { text }) => sum + HEADING_CHARS + text.length, 0);

function latestWithin(messages: readonly Heard[], maxChars: number): Heard[] {
  const start = messages.findIndex((_, i) => sizeOf(messages.slice(i)) <= maxChars);
  return start < 0 ? [] : messages.slice(start);
}
