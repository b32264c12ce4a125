import type { Reply } from "../../../state/outbox/outbox.js";
import { addToInbox } from "../../../state/sessions/inbox.js";
import type { Change } from "../../../storage/backend.js";
import { voice } from "../../directives/builtin.js";
import type { Turn } from "../turn.js";

/**
 * Under `/voice`, the inbox entry that has an answer spoken. It is stored with the answer and run after it, so the text
 * does not wait for the audio, and no crash or failure in speaking can lose it.
 */
export function queueSpeech({ parts, session, settings, checkpoint }: Turn, replies: readonly Reply[]): Change[] {
  const { head } = session;
  if (!parts.config.tools.media.speech || head.kind !== "message" || head.policy.result) return [];

  const { text, quote, attachments, borrowsFrom, forwarded, forwardedFrom, bundleId, inlineEdits, retries, ...origin } =
    head;
  // A typed reply to a voice note gets that note as an attachment too.
  const isAskedByVoice = checkpoint.heardVoice && !(quote && text.trim());
  const mode = settings.get(voice);
  const markdown = replies.find(({ kind }) => kind === "answer")?.markdown;
  if (!markdown || !(mode === "on" || (mode === "auto" && isAskedByVoice))) return [];
  return addToInbox(session.key, [{ ...origin, kind: "speak", markdown }]);
}
