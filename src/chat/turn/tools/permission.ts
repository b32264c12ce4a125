import { randomBytes } from "node:crypto";
import type { PreparedCall, ToolLabel } from "../../../agent/tools/toolbox.js";
import { SECOND_MS } from "../../../base/time.js";
import { isOwnersDirectChat } from "../../../state/sessions/inbox.js";
import { loadSession } from "../../../state/sessions/session.js";
import { ELEVATIONS, elevated } from "../../directives/builtin.js";
import { answerWith } from "../../reply/answer.js";
import { approvalRequest } from "../../reply/approval.js";
import { unsentTexts } from "../closing/words.js";
import { needsReview } from "../review.js";
import { repliesIn } from "../steps.js";
import type { Turn } from "../turn.js";

/** `unapproved` leaves it to the call: it runs if it needs no approval, and refuses if it does. */
export type Permission = "approved" | "unapproved" | "ask" | "denied" | "expired" | "switched_off";

export async function permissionFor(turn: Turn, { needsApproval, isElevated }: PreparedCall): Promise<Permission> {
  const { approval } = turn.checkpoint;
  const { head, key } = turn.session;
  if (!needsApproval && !isElevated && !approval) return "unapproved";

  const now = await loadSession(turn.parts.store, key);
  // Lowering the level reaches a turn that is under way. Raising it does not.
  const levels = [turn.settings.get(elevated), turn.latest(elevated, now)];
  const level = isElevated ? ELEVATIONS.find((lowest) => levels.includes(lowest)) : "ask";
  if (level === "off") return "switched_off";

  if (approval) {
    if (now.verdict?.approvalId !== approval.id) return "expired";
    return now.verdict.isApproved ? "approved" : "denied";
  }
  if (level === "full") return "approved";

  const canAsk = head.policy.approver === "owner" && isOwnersDirectChat(head, head.replyTo.conversation);
  return needsApproval && canAsk ? "ask" : "unapproved";
}

/** Asks the owner. The turn then exists only in the store, until a verdict, a cancellation or a sweep wakes it. */
export function park(turn: Turn, { title, raw }: ToolLabel): Promise<void> {
  const { parts, session, texts } = turn;
  const { stops, interrupts } = session.head;
  const id = randomBytes(4).toString("hex");
  const askedAtMs = parts.store.now();
  const expiresAtMs = askedAtMs + parts.config.tools.approvalTimeoutSeconds * SECOND_MS;
  const approval = { id, askedAtMs, expiresAtMs, stops, interrupts };
  // Masking whatever looks like a token would let a command hide a part of itself.
  const request = approvalRequest(id, { title, raw: parts.secrets.maskKnown(raw) }, texts);

  // A `beforeReply` hook is shown the whole answer, at the turn's end.
  if (needsReview(parts))
    return session.commit({ send: [request], progress: { turn: turn.advance({ attempts: 0, approval }) } });

  return session.commit({
    // What the model has written so far often says why it wants the call.
    send: [...answerWith(unsentTexts(session, undefined), session.head), request],
    progress: { turn: turn.advance({ attempts: 0, approval, repliesSent: repliesIn(session.turnEntries).length }) },
  });
}
