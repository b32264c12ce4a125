import type { PreparedCall } from "../../../agent/tools/toolbox.js";
import type { Approval, Verdict } from "../../../state/sessions/approval.js";
import { loadSession, type Session } from "../../../state/sessions/session.js";
import { ELEVATIONS, elevated } from "../../directives/builtin.js";
import type { Turn } from "../turn.js";
import { needsConfirmation, seesGuests } from "./confirmation.js";

/** What to do with a tool call. `verdicts` are those that people have given on it. */
export type Permission =
  /** Unless it `isApproved`, the call itself refuses if it needs approval. */
  | { kind: "run"; isApproved: boolean; isGuarded: boolean; verdicts?: Verdict[] }
  | ({ kind: "ask" } & Pick<Approval, "isConfirmation" | "confirmation">)
  | { kind: "denied" | "expired" | "switched_off"; verdicts?: Verdict[] };

export async function permissionFor(turn: Turn, tool: string, call: PreparedCall): Promise<Permission> {
  const { needsApproval, isElevated, approver } = call;
  const { approval } = turn.checkpoint;
  const { head, key } = turn.session;
  const canAsk = head.policy.approver !== "nobody";
  const isGuarded = await seesGuests(turn);
  const mustConfirm = isGuarded && canAsk && needsConfirmation(turn, tool, call.input);
  const unapproved = { kind: "run", isApproved: false, isGuarded } as const;
  if (!needsApproval && !isElevated && !approval && !mustConfirm) return unapproved;

  const now = await loadSession(turn.parts.store, key);
  // Lowering the level reaches a turn that is under way. Raising it does not.
  const levels = [turn.settings.get(elevated), turn.latest(elevated, now)];
  const level = isElevated ? ELEVATIONS.find((lowest) => levels.includes(lowest)) : "ask";
  if (level === "off") return { kind: "switched_off" };

  if (approval) {
    const { verdict, verdicts } = verdictsOn(approval, now);
    if (!verdict?.isApproved) return { kind: verdict ? "denied" : "expired", verdicts };

    const isOwnToApprove = approver === "sender" || (approver === "owner" && head.isOwner);
    if (approval.isConfirmation && needsApproval && !isOwnToApprove) return { kind: "ask", confirmation: verdict };
    const isConfirmed = verdicts.some(({ by }) => by === head.person);
    return { kind: "run", isApproved: true, isGuarded: isGuarded && !isConfirmed, verdicts };
  }
  if (mustConfirm) return { kind: "ask", isConfirmation: true };
  // `guarded` cannot limit what a shell command does, so a turn that others may have steered must ask even under `full`.
  if (level === "full" && !isGuarded) return { ...unapproved, isApproved: true };
  return needsApproval && canAsk ? { kind: "ask" } : unapproved;
}

/** A call that a crash has cut short is not run again, but the transcript must still say who let it start. */
export async function permissionOfLostCall({ parts, session, checkpoint: { approval } }: Turn): Promise<Permission> {
  const verdicts = approval && verdictsOn(approval, await loadSession(parts.store, session.key)).verdicts;
  return { kind: "run", isApproved: false, isGuarded: false, verdicts };
}

function verdictsOn({ id, confirmation }: Approval, session: Session) {
  const verdict = session.verdicts.find(({ approvalId }) => approvalId === id);
  return { verdict, verdicts: [confirmation, verdict].filter((given) => given !== undefined) };
}
