import { readControlTokens, replyTag } from "../../../agent/context/control-tokens.js";
import { type AssistantEntry, reasoningIn } from "../../../state/sessions/transcript.js";
import { answerFor } from "../../results.js";
import type { FencedSession } from "../fenced-session.js";
import { needsReview, review } from "../review.js";
import { repliesIn } from "../steps.js";
import type { Turn } from "../turn.js";

/** What a turn's model has to say. Whatever shows, speaks or hands over an answer takes it from here. */
export interface Words {
  /** The replies that make up the answer, with their control tokens. */
  texts: string[];
  /** Those of them that the chat has yet to be sent. */
  unsent: string[];
  reasoning: string;
  /** A `beforeReply` hook failed, and so there are none. */
  isReviewFailed?: boolean;
}

export const NO_WORDS: Words = { texts: [], unsent: [], reasoning: "" };

/** As the model wrote them. `last` is its final reply, which is not yet in the transcript. */
export function writtenWords({ head, turnEntries, progress }: FencedSession, last: AssistantEntry | undefined): Words {
  const final = last ? [last] : [];
  const earlier = head.policy.answer === "everything" ? repliesIn(turnEntries) : [];
  const texts = [...earlier, ...final].map(({ text }) => text);
  return { texts, unsent: texts.slice(progress.turn?.repliesSent), reasoning: reasoningIn([...turnEntries, ...final]) };
}

export function unsentTexts(session: FencedSession, last: AssistantEntry | undefined): string[] {
  return writtenWords(session, last).unsent;
}

/** As the `beforeReply` hooks leave them. Reasoning that nobody would see, or whose answer is withheld, is left out. */
export async function reviewedWords(
  { parts, session }: Turn,
  last: AssistantEntry | undefined,
  { showsReasoning }: { showsReasoning: boolean },
): Promise<Words> {
  const written = writtenWords(session, last);
  if (!needsReview(parts)) return written;

  const { head } = session;
  const answer = await review(parts, head, "answer", answerFor(head.policy.result, written.unsent));
  if (!answer) return { ...NO_WORDS, isReviewFailed: answer === undefined };

  const isWanted = showsReasoning || head.policy.result;
  const reasoning = (isWanted && (await review(parts, head, "thinking", written.reasoning))) || "";
  const replyTo = written.unsent.map((text) => readControlTokens(text).replyTo).find(Boolean);
  const texts = [replyTo ? replyTag(replyTo) + answer : answer];
  return { texts, unsent: texts, reasoning };
}
