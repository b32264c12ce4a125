import type { Address } from "../../core/channel/account.js";
import type { Change, Guard, Store } from "../../storage/backend.js";
import { removeButtons } from "../outbox/buttons.js";
import type { InboxEntry } from "./inbox.js";
import { approvalKey } from "./keys.js";
import { type Cancellations, type Progress, type Session, saveVerdict } from "./session.js";

/** The question that a parked turn has asked, with the counters that its message was accepted under. */
export interface Approval extends Cancellations {
  /** New for every question, so that an old button cannot answer a later one. */
  id: string;
  askedAtMs: number;
  expiresAtMs: number;
  /** Whose turn it is. Version 0.2.0 stored none, as it asked only in an owner's direct chat. */
  asker?: string;
  /** Who may answer. Without it, any owner may. */
  people?: string[];
  /** The chat that was asked, unless the request went to the turn's own conversation. */
  askedIn?: Address;
  /** It asks whether the asker really wants a change that somebody else's words may have prompted. */
  isConfirmation?: true;
  /** The asker's confirmation of the same call, if that came first. */
  confirmation?: Verdict;
}

export interface Verdict {
  approvalId: string;
  isApproved: boolean;
  /** Who decided, as `telegram:123`. Version 0.2.0 did not store it. */
  by?: string;
}

/** A verdict on its way to the session that asked for it. */
export interface Answer {
  session: string;
  approval: Approval;
  verdict: Verdict;
}

/** The question whose buttons are showing. An approved call keeps its question in the checkpoint while it runs. */
export function openQuestion({ turn }: Progress): Approval | undefined {
  return turn?.runningTool ? undefined : turn?.approval;
}

const withShelved = (approval: Approval | undefined, { shelved = [] }: Progress) =>
  approval ? [approval, ...shelved] : shelved;

const questionsIn = (progress: Progress) => withShelved(progress.turn?.approval, progress);

/** The questions that a session is waiting on: not answered, not expired, and their turns not cancelled. */
export function awaitedApprovals(
  { progress, verdicts, stops, interrupts, droppedUpToMs }: Session,
  nowMs: number,
): Approval[] {
  return questionsIn(progress).filter(
    (approval) =>
      !verdicts.some(({ approvalId }) => approvalId === approval.id) &&
      nowMs < approval.expiresAtMs &&
      approval.askedAtMs > Number(droppedUpToMs?.[approval.asker ?? ""] ?? -1) &&
      approval.stops >= stops &&
      approval.interrupts >= interrupts,
  );
}

/** The one of them that the turn at the head of the inbox has asked. */
export function awaitedApproval(session: Session, nowMs: number): Approval | undefined {
  return awaitedApprovals(session, nowMs).find((approval) => approval === session.progress.turn?.approval);
}

/** Whether an entry must wait for one of these. In a group, only the asker's own messages do, and no deletion. */
export function isHeldUp({ kind, person, policy, replyTo }: InboxEntry, awaited: readonly Approval[]): boolean {
  if (replyTo.conversation.kind === "direct") return awaited.length > 0;
  return kind !== "hide" && policy.cause === "chat" && awaited.some(({ asker }) => asker === person);
}

/** Lets an answer from any chat find the session. */
export function openRequest(session: string, { id }: Approval): Change {
  return { op: "set", record: approvalKey({ id }), fields: { session } };
}

export async function sessionThatAsked(store: Store, id: string): Promise<string | undefined> {
  return (await store.get(approvalKey({ id }))).session;
}

const closeRequest = ({ id }: Approval): Change => ({ op: "delete", record: approvalKey({ id }) });

/** The guard lets only the first answer through, and none once the turn has moved on. */
export function storeAnswer({ session, approval, verdict }: Answer): { guards: Guard[]; changes: Change[] } {
  const isOpen = { record: approvalKey({ id: approval.id }), field: "session", equals: session };
  return {
    guards: approval.asker === undefined ? [] : [isOpen],
    changes: [closeRequest(approval), saveVerdict(session, approval.id, verdict)],
  };
}

/** What goes with a step that is done with some questions. `chats` are those whose buttons are to be removed. */
export function settleQuestions(
  { session, replyTo, atMs }: { session: string; replyTo: Address; atMs: number },
  before: Progress,
  after: Progress,
): { changes: Change[]; chats: Address[] } {
  const gone = (list: (progress: Progress) => Approval[]) =>
    list(before).filter(({ id }) => !list(after).some((kept) => kept.id === id));
  const closed = gone((progress) => withShelved(openQuestion(progress), progress));
  return {
    changes: [
      ...closed.map(closeRequest),
      ...closed.flatMap(({ id, askedIn = replyTo }) => removeButtons(askedIn, id, atMs)),
      ...gone(questionsIn).map(({ id }) => saveVerdict(session, id, undefined)),
    ],
    chats: closed.map(({ askedIn = replyTo }) => askedIn),
  };
}
