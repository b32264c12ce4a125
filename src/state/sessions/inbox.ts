import { randomUUID } from "node:crypto";
import { waitWhile } from "../../base/time.js";
import type { Address } from "../../core/channel/account.js";
import { CLI } from "../../core/channel/account.js";
import type { ChatDetails, Conversation, InboundMessage } from "../../core/channel/messages.js";
import type { Budget } from "../../core/config/budget.js";
import type { ToolCall } from "../../core/provider/provider.js";
import { appendTo, type Batch, type Change, type Page, readLog, type Store } from "../../storage/backend.js";
import { noteChat, noteShortLived, sessionChatAt } from "../people/people.js";
import { type Approval, awaitedApprovals, isHeldUp } from "./approval.js";
import { automaticSessionsKey, inboxKey, pendingKey, resultKey } from "./keys.js";
import type { Policy } from "./policy.js";
import type { OverrideEdits, Overrides } from "./session.js";
import {
  type Cancellations,
  type Checkpoint,
  countArrival,
  fenceIs,
  loadSession,
  noArrivalSince,
  type Session,
  saveProgress,
} from "./session.js";
import { personOfSession } from "./session-key.js";
import { type StoredEntry, upgradeEntry } from "./upgrade.js";

/** What a message says, and so what an edit replaces. */
export interface Content extends Pick<InboundMessage, "text" | "quote" | "attachments"> {
  /** The id of the message that `attachments` came with, if that is another one. */
  borrowsFrom?: string;
  /** The directives that were beside it. They are among the entry's `overrides` already. */
  inlineEdits?: OverrideEdits;
}

/** What is left to do of a parked turn that has made way for others in a group. */
export interface ShelvedTurn {
  model: string;
  /** What the model had written that the chat has yet to be sent. */
  text: string;
  /** The call that waits for approval, and those after it in the same reply. */
  calls: ToolCall[];
  checkpoint: Partial<Checkpoint> & { approval: Approval };
}

export type Work =
  | ({
      kind: "message";
      /** The id of the message that this one is a further part of, as a forward is of the comment ahead of it. */
      follows?: string;
      /** For `/retry`, the transcript position of the message to answer again. */
      retries?: number;
      resumes?: ShelvedTurn;
      /** It was said while the conversation was paused, so it goes into the history unanswered. */
      whilePaused?: true;
    } & Content &
      Pick<InboundMessage, "forwarded" | "forwardedFrom" | "bundleId" | "cut">)
  /** Replaces the message with this entry's `messageId`, which is ahead of it. `revised` applies it. */
  | { kind: "edit"; content: Content; editedAtMs: number }
  | { kind: "compact"; focus: string }
  | { kind: "undo" }
  /** Sends an answer, whose text has gone already, as a voice note. */
  | { kind: "speak"; markdown: string }
  /** Takes the messages with these platform ids out of the model's view, and says nothing. */
  | { kind: "hide"; messageIds: string[] }
  /** Puts in the history what a program or a hook has posted to the chat. `isTrusted` if the operator vouches for its words. */
  | { kind: "post"; text: string; isTrusted?: boolean }
  /** `confirmed` if the sender has already been told, as nothing was ahead of it. */
  | { kind: "reset"; confirmed: boolean };

/** Who asked, where the reply goes, and the rights and settings in force when they asked. */
export interface Origin extends Cancellations {
  acceptedAtMs: number;
  agentId: string;
  channelId: string;
  replyTo: Address;
  messageId: string;
  /** As `telegram:123`. */
  person: string;
  senderName?: string;
  /** The sender's own, if it is known. */
  timeZone?: string;
  chat?: ChatDetails;
  /** Whether `person` is an owner. A heartbeat that is aimed at any chat but an owner's own is nobody's. */
  isOwner: boolean;
  /** Whether the channel itself says that they are an owner, so that the configuration need not. */
  isVouched?: boolean;
  /** Whether `person` may use directives and commands, which is what makes a member. */
  isAuthorized?: boolean;
  isStranger?: boolean;
  groupBudget?: Budget;
  /** Those of the sender's platform roles that the configuration names. */
  roles?: readonly string[];
  /** The name of the private space, or `null` for the owner's workspace. */
  space: string | null;
  locale: string;
  canPreview: boolean;
  /** Said in a group, and not to the bot, which may well choose silence. */
  overheard?: true;
  overrides: Overrides;
  revisions: Readonly<Record<string, number>>;
  policy: Policy;
}

export type InboxEntry = Work & Origin;

export type MessageEntry = Extract<InboxEntry, { kind: "message" }>;

/** A message that is not in the transcript yet, as one that is retried or resumed is. */
export function isNewMessage(entry: InboxEntry): entry is MessageEntry {
  return entry.kind === "message" && entry.retries === undefined && entry.resumes === undefined;
}

export function hasMessage(work: readonly Work[] = []): boolean {
  return work.some(({ kind }) => kind === "message");
}

export function callsModel(work: readonly Work[] = []): boolean {
  return work.some(({ kind }) => kind === "message" || kind === "compact");
}

export function hasFiles({ attachments = [] }: MessageEntry): boolean {
  return attachments.length > 0;
}

/** Only there may a turn have a shell. `space` cannot tell: trusted groups and some heartbeats use the workspace too. */
export function isOwnersDirectChat({ isOwner }: { isOwner: boolean }, { kind }: Conversation): boolean {
  return isOwner && kind === "direct";
}

/** A guest may leave nothing in a group that outlasts the conversation. Nor may an outsider, in any chat. */
export function isGuestInGroup({ isOwner, isAuthorized, replyTo, policy }: Origin): boolean {
  if (policy.actsFor === "outsider") return true;
  return replyTo.conversation.kind !== "direct" && !isOwner && !isAuthorized && policy.actsFor === "sender";
}

export async function readInbox(store: Store, session: string, page?: Page): Promise<InboxEntry[]> {
  return (await readLog<StoredEntry>(store, inboxKey({ session }), page)).map(upgradeEntry);
}

/** The entries before the first that fails the test. */
export function leading(entries: readonly InboxEntry[], test: (entry: InboxEntry) => boolean): InboxEntry[] {
  const end = entries.findIndex((entry) => !test(entry));
  return entries.slice(0, end < 0 ? undefined : end);
}

export function inboxLength(store: Store, session: string): Promise<number> {
  return store.length(inboxKey({ session }));
}

/** Whether a turn is running or waiting. */
export async function isBusy(store: Store, session: string): Promise<boolean> {
  return (await inboxLength(store, session)) > 0;
}

/** Busy, and not just waiting for a person's approval. */
export async function hasWork(store: Store, session: string): Promise<boolean> {
  if (!(await isBusy(store, session))) return false;
  const awaited = awaitedApprovals(await loadSession(store, session), store.now());
  return awaited.length === 0 || (await readInbox(store, session)).some((entry) => !isHeldUp(entry, awaited));
}

/** Returns early if the signal aborts. */
export async function untilIdle(store: Store, session: string, signal: AbortSignal): Promise<void> {
  await waitWhile(() => hasWork(store, session), signal);
}

/** Every run of `natter agent` is pending under this one account, so that a sweep finds them all. */
export const SCRIPTS_ACCOUNT = CLI;

/** The sessions of one channel account that have something in their inbox. */
export function pendingSessions(store: Store, account: string): Promise<string[]> {
  return store.members(pendingKey({ account }));
}

/** Unless `isSwept` is false, the session is marked as pending, so that any process may wake it. */
export function addToInbox(session: string, entries: readonly InboxEntry[], { isSwept = true } = {}): Change[] {
  const [first] = entries;
  if (!first) return [];
  const pending: Change = { op: "index", index: pendingKey(first.replyTo), member: session, score: first.acceptedAtMs };
  const arrival = first.replyTo.conversation.kind === "direct" ? [] : [countArrival(session)];
  return [
    appendTo(inboxKey({ session }), entries),
    ...arrival,
    ...(isSwept ? [pending] : []),
    ...indexEntries(session, entries),
  ];
}

/** Puts all of a group's inbox in another order, unless it has changed since the session was read. It takes the fence. */
export function reorderInbox(session: Session, entries: readonly InboxEntry[]): Batch {
  const { key, fence, progress } = session;
  const log = inboxKey({ session: key });
  return {
    guards: [fenceIs(key, fence), noArrivalSince(session)],
    changes: [
      appendTo(log, entries),
      { op: "shift", log, count: entries.length },
      saveProgress(key, randomUUID(), progress),
    ],
  };
}

/** Whether its sender was banned while it waited or ran. */
export function isDropped(entry: InboxEntry, { droppedUpToMs }: Session): boolean {
  return !cannotBeCancelled(entry) && entry.acceptedAtMs <= Number(droppedUpToMs?.[entry.person] ?? -1);
}

/** Lets all that the entries lead to be found by their senders, and by the person whose direct chat it is. */
export function indexEntries(session: string, entries: readonly InboxEntry[]): Change[] {
  return entries.flatMap(({ kind, person, replyTo, policy: { result, cause }, acceptedAtMs }) => {
    if (kind === "hide") return [];
    const people = new Set([person, personOfSession(session) ?? person]);
    const changes = [...people].map((owner) => noteChat(owner, sessionChatAt(session, replyTo)));
    if (result?.to === "caller")
      changes.push(noteShortLived(session, resultKey({ session, id: result.id }), acceptedAtMs));
    if (cause !== "chat") changes.push({ op: "index", index: automaticSessionsKey(), member: session, score: 0 });
    return changes;
  });
}

export function removeFromInbox(session: string, account: string, count: number): Change[] {
  const log = inboxKey({ session });
  return [
    { op: "shift", log, count },
    { op: "unindex", index: pendingKey({ account }), member: session, ifEmpty: log },
  ];
}

/** Later messages count on these. */
export const cannotBeCancelled = ({ kind }: Work) => ["reset", "hide", "edit", "post"].includes(kind);

const waitsUnseen = ({ policy }: InboxEntry) => policy.cancelledBy === "stop_once_started";

/** The head of an inbox as it is to be judged. Against some entries, only the stops since their turn began count. */
export function asHead(entry: InboxEntry, { stops, progress }: Session): InboxEntry {
  return waitsUnseen(entry) ? { ...entry, stops: progress.turn?.stops ?? stops } : entry;
}

/** Whether `/stop` would cancel an entry now. */
export function isStoppable(entry: InboxEntry, session: Session, { hasStarted }: { hasStarted: boolean }): boolean {
  if (cannotBeCancelled(entry) || (waitsUnseen(entry) && !hasStarted)) return false;
  return !cancellationOf(asHead(entry, session), session, hasStarted ? session.progress.turn : undefined);
}

/** The counters whose rise cancels an entry. `turn` is the entry's own, if it has begun. */
export function cancelledBy(entry: InboxEntry, turn?: Checkpoint): (keyof Cancellations)[] {
  if (cannotBeCancelled(entry)) return [];
  if (entry.kind !== "message" || waitsUnseen(entry)) return ["stops"];

  // Whoever sends a photo and then asks about it must not lose the photo.
  const hasUnopenedFiles = hasFiles(entry) && (!turn || turn.openingFiles);
  return hasUnopenedFiles ? ["stops"] : ["stops", "interrupts"];
}

export function cancellationOf(
  entry: InboxEntry,
  now: Cancellations,
  turn?: Checkpoint,
): keyof Cancellations | undefined {
  return cancelledBy(entry, turn).find((counter) => entry[counter] < now[counter]);
}
