import { randomBytes } from "node:crypto";
import type { PreparedCall } from "../../../agent/tools/toolbox.js";
import { NatterError } from "../../../base/errors.js";
import { SECOND_MS } from "../../../base/time.js";
import { addToOutbox, notice } from "../../../state/outbox/outbox.js";
import { noteOtherChat } from "../../../state/people/people.js";
import { type Approval, openRequest } from "../../../state/sessions/approval.js";
import { answerWith } from "../../reply/answer.js";
import { approvalRequest, askerLabel } from "../../reply/approval.js";
import { unsentTexts } from "../closing/words.js";
import { needsReview } from "../review.js";
import { repliesIn } from "../steps.js";
import type { Turn } from "../turn.js";
import { findApprovers } from "./approvers.js";
import { isFileChange } from "./confirmation.js";

/**
 * Asks whoever must approve a call. The turn then exists only in the store, until a verdict, a cancellation or a sweep
 * wakes it. Resolves with `false`, and stores nothing, if nobody could answer.
 */
export async function park(
  turn: Turn,
  tool: string,
  { label, approver, input }: PreparedCall,
  { isConfirmation, confirmation }: Pick<Approval, "isConfirmation" | "confirmation">,
): Promise<boolean> {
  const { parts, session, texts } = turn;
  const { head } = session;
  const found = await findApprovers(parts, isConfirmation ? "sender" : approver, head).catch((error) => {
    if (!(error instanceof NatterError)) throw error;
    parts.log.warn(`Nobody can be asked to approve the tool ${tool}. ${error.message}`);
  });
  if (!found) return false;

  const { people, chat } = found;
  const id = randomBytes(4).toString("hex");
  const askedAtMs = parts.store.now();
  const expiresAtMs = askedAtMs + parts.config.tools.approvalTimeoutSeconds * SECOND_MS;
  const { stops, interrupts, person: asker } = head;
  const who = { asker, people, askedIn: chat?.replyTo, isConfirmation, confirmation };
  const approval: Approval = { id, askedAtMs, expiresAtMs, stops, interrupts, ...who };

  const words = chat ? parts.registry.catalog.texts(chat.locale) : texts;
  const isAmongOthers = chat !== undefined || head.replyTo.conversation.kind !== "direct";
  const lines = [
    words.approval.request(label.title, id),
    ...(isAmongOthers ? [words.approval.askedBy(askerLabel(head))] : []),
    ...(isConfirmation ? [words.approval.whyConfirm] : []),
  ];
  // The label of a file's change names only the file, and it is the new text that must be read.
  const raw = isConfirmation && isFileChange(tool) ? JSON.stringify(input) : label.raw;
  // Masking whatever looks like a token would let a command hide a part of itself.
  const request = approvalRequest(id, { text: lines.join("\n"), raw: parts.secrets.maskKnown(raw) }, words);
  const waiting = people ? texts.approval.waitsForApprover : texts.approval.waitsForOwner;

  // What the model has written so far often says why it wants the call. A `beforeReply` hook sees it at the turn's end.
  const said = needsReview(parts) ? [] : answerWith(unsentTexts(session, undefined), head);
  const repliesSent = needsReview(parts) ? undefined : repliesIn(session.turnEntries).length;
  await session.commit({
    send: [...said, chat ? notice(waiting(label.title)) : request],
    changes: [
      openRequest(session.key, approval),
      ...(chat ? [...addToOutbox(chat.replyTo, [request], askedAtMs, asker), noteOtherChat(asker, chat.replyTo)] : []),
    ],
    progress: { turn: turn.advance({ attempts: 0, approval, repliesSent }) },
  });
  if (chat) parts.broadcast.publish({ type: "outbox", to: chat.replyTo });
  return true;
}
