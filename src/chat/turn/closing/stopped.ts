import { omitsOpeningTag } from "../../../state/caches/caches.js";
import type { Reply } from "../../../state/outbox/outbox.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import { answerSoFar, answerWith } from "../../reply/answer.js";
import { separateReasoningSoFar } from "../../reply/reasoning-tags.js";
import type { Parts } from "../../services.js";
import type { FencedSession } from "../fenced-session.js";
import { needsReview } from "../review.js";
import { unsentTexts } from "./words.js";

/** What `/stop` leaves of a turn that had begun: all that the model had written, marked, for the history and the chat. */
export async function keepWhatWasWritten(
  { store, registry }: Pick<Parts, "store" | "registry">,
  session: FencedSession,
): Promise<{ entry: Entry; send: Reply[] }> {
  const { head, writing } = session;
  const keepsNothing = head.policy.answer === "conclusion" || needsReview({ registry });
  if (keepsNothing) return { entry: { type: "stopped" }, send: [] };

  const omitsTag = writing !== undefined && (await omitsOpeningTag(store, writing.model));
  const text = answerSoFar(separateReasoningSoFar(writing?.text ?? ""), omitsTag).trim();
  const footer = registry.catalog.texts(head.locale).turn.stoppedHere;
  return {
    entry: { type: "stopped", ...(text && { text }) },
    send: answerWith([...unsentTexts(session, undefined), text], { messageId: head.messageId, footer }),
  };
}
