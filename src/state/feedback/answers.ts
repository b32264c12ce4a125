import type { Conversation } from "../../core/channel/messages.js";
import type { Change, Store } from "../../storage/backend.js";
import { noteShortLived } from "../people/people.js";
import { sentAnswerKey } from "./keys.js";

/** Where in a transcript an answer stands. */
export interface AnswerEntry {
  session: string;
  position: number;
}

export interface SentAnswer extends AnswerEntry {
  conversation: Conversation;
}

/** Commit these with the message's receipt. */
export function noteSentAnswer(account: string, message: string, answer: SentAnswer, atMs: number): Change[] {
  const record = sentAnswerKey({ account, chat: answer.conversation.id, message });
  return [
    { op: "set", record, fields: { answer: JSON.stringify(answer) }, ttlMs: sentAnswerKey.lifetime.ttlMs },
    noteShortLived(answer.session, record, atMs),
  ];
}

export async function findSentAnswer(store: Store, where: { account: string; chat: string; message: string }) {
  const record = sentAnswerKey(where);
  const { answer: stored } = await store.get(record);
  if (stored === undefined) return undefined;
  const answer: SentAnswer = JSON.parse(stored);
  return { ...answer, isNotErased: { record, field: "answer", equals: stored } };
}
