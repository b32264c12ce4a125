import type { Cancellations, Progress, Session } from "./session.js";

/** The question that a parked turn has put to the owner, with the counters that its message was accepted under. */
export interface Approval extends Cancellations {
  /** New for every question, so that an old button cannot answer a later one. */
  id: string;
  askedAtMs: number;
  expiresAtMs: number;
}

export interface Verdict {
  approvalId: string;
  isApproved: boolean;
}

/** The question whose buttons are showing. An approved call keeps its question in the checkpoint while it runs. */
export function openQuestion({ turn }: Progress): Approval | undefined {
  return turn?.runningTool ? undefined : turn?.approval;
}

/** The question that the session is waiting on: not answered, not expired, and its turn not cancelled. */
export function awaitedApproval(
  { progress, verdict, stops, interrupts }: Session,
  nowMs: number,
): Approval | undefined {
  const approval = progress.turn?.approval;
  if (!approval || verdict?.approvalId === approval.id || nowMs >= approval.expiresAtMs) return undefined;
  return approval.stops < stops || approval.interrupts < interrupts ? undefined : approval;
}
