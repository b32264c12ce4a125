import { awaitedApproval } from "../../../state/sessions/approval.js";
import { cancellationOf, type InboxEntry, isDropped } from "../../../state/sessions/inbox.js";
import { type Cancellations, type Checkpoint, isPaused, type Session } from "../../../state/sessions/session.js";
import type { LastSeen } from "./crash-trail.js";

// The first crash could be another turn's fault. During the later ones, no other suspect was at work.
const MAX_CRASHES_AT_WORK = 3;

// A kill from outside can happen to land while a turn's code runs, but it never makes that code exit.
const STRIKES = { exited: 2, running: 1, another: 0 };
const MAX_STRIKES = 6;

export type Attempt = Pick<Checkpoint, "attempts" | "suspicion">;

export type NextWork =
  | { kind: "reset" }
  | { kind: "file_posts" }
  | { kind: "hide"; messageIds: string[] }
  | { kind: "undo" }
  | { kind: "discard"; cause: keyof Cancellations }
  | { kind: "drop" }
  | { kind: "set_aside" }
  | { kind: "wait" }
  | { kind: "run"; attempt: Attempt };

/** What to do with the entry at the head of an inbox. */
export function decideNextWork(
  session: Session,
  head: InboxEntry,
  nowMs: number,
  lastSeen: LastSeen = "idle",
): NextWork {
  if (head.kind === "reset") return { kind: "reset" };
  if (head.kind === "post") return { kind: "file_posts" };
  if (head.kind === "hide") return { kind: "hide", messageIds: head.messageIds };
  // Its message has had its turn, with the edit applied.
  if (head.kind === "edit") return { kind: "hide", messageIds: [] };

  if (isDropped(head, session)) return { kind: "drop" };
  const cause = cancellationOf(head, session, session.progress.turn);
  if (cause) return { kind: "discard", cause };
  if (isLeftToHuman(session, head, nowMs)) return { kind: "discard", cause: "interrupts" };
  if (head.kind === "undo") return { kind: "undo" };
  if (awaitedApproval(session, nowMs)) return { kind: "wait" };

  const attempt = nextAttempt(lastSeen, session.progress.turn);
  const { crashes = 0, strikes = 0 } = attempt.suspicion ?? {};
  return crashes >= MAX_CRASHES_AT_WORK || strikes >= MAX_STRIKES ? { kind: "set_aside" } : { kind: "run", attempt };
}

/** A turn that has begun goes on, as its own tool may be what paused the conversation. */
function isLeftToHuman(session: Session, head: InboxEntry, nowMs: number): boolean {
  if (head.kind !== "message" || !head.policy.heedsPause || session.progress.turn || head.resumes) return false;
  return head.whilePaused === true || isPaused(session, nowMs);
}

/** A turn that was parked or suspended has 0 attempts. Any other that has a checkpoint lost its worker. */
function nextAttempt(lastSeen: LastSeen, { attempts = 0, suspicion }: Partial<Checkpoint> = {}): Attempt {
  if (attempts === 0 || !suspicion) return { attempts: attempts + 1, suspicion: undefined };
  const crashes = suspicion.crashes + (suspicion.isAtWork ? 1 : 0);
  const strikes = lastSeen === "idle" ? 0 : (suspicion.strikes ?? 0) + STRIKES[lastSeen];
  return { attempts: attempts + 1, suspicion: { ...suspicion, crashes, strikes, isAtWork: false } };
}
