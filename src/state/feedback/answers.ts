import type { Conversation } from "../../core/channel/messages.js";
import type { Change, Store } from "../../storage/backend.js";
import type { AnswerEntry } from "../outbox/chat-log.js";
import { sentAnswerKey, sentAnswersKey } from "./keys.js";

export interface SentAnswer extends AnswerEntry {
  conversation: Conversation;
}

const { ttlMs } = sentAnswerKey.lifetime;

const listAt = (session: string, atMs: number) => sentAnswersKey({ session, period: String(Math.floor(atMs / ttlMs)) });

/** Commit these with the message's receipt. */
export function noteSentAnswer(account: string, message: string, answer: SentAnswer, atMs: number): Change[] {
  const record = sentAnswerKey({ account, chat: answer.conversation.id, message });
  return [
    { op: "set", record, fields: { answer: JSON.stringify(answer) }, ttlMs },
    { op: "set", record: listAt(answer.session, atMs), fields: { [record]: "1" }, ttlMs },
  ];
}

export async function findSentAnswer(store: Store, where: { account: string; chat: string; message: string }) {
  const record = sentAnswerKey(where);
  const { answer: stored } = await store.get(record);
  if (stored === undefined) return undefined;
  const answer: SentAnswer = JSON.parse(stored);
  return { ...answer, isNotErased: { record, field: "answer", equals: stored } };
}

export async function changesToEraseSentAnswers(store: Store, session: string): Promise<Change[]> {
  const lists = [0, ttlMs].map((agoMs) => listAt(session, store.now() - agoMs));
  const records = (await Promise.all(lists.map((list) => store.get(list)))).flatMap(Object.keys);
  return [...records, ...lists].map((record) => ({ op: "delete", record }));
}
