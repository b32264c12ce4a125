import type { Texts } from "../../base/texts/catalog.js";
import type { Spend } from "../../core/provider/usage.js";
import type { Change, Store } from "../../storage/backend.js";
import type { FileToSend, Reply } from "../outbox/outbox.js";
import { resultKey } from "./keys.js";

/** The ways in which a turn can fail. The catalog has a sentence for each. */
export type Failure = keyof Texts["failure"];

export type Ending = { kind: "answered" } | { kind: "failed"; reason: Failure } | { kind: "stopped" };

/** What a turn came to. */
export type TurnResult = Ending & {
  /** The replies that make up the answer, as the model wrote them. A turn that failed may have some too. */
  texts: string[];
  reasoning: string;
  /** What its tools attached and it has not sent, as a turn that shows no progress sends nothing before its end. */
  files?: FileToSend[];
  /** The model that replied last. */
  model?: string;
  spend: Spend;
};

/** What is stored for whoever submitted an entry: the turn's messages so far, and in the end its result. */
export async function readResult(
  store: Store,
  session: string,
  id: string,
): Promise<{ messages: Reply[]; result?: TurnResult }> {
  const { result, ...numbered } = await store.get(resultKey({ session, id }));
  // An object lists keys that are whole numbers in their order.
  const messages = Object.values(numbered).flatMap((batch): Reply[] => JSON.parse(batch));
  return { messages, result: result ? JSON.parse(result) : undefined };
}

/** Only for the holder of the session's fence, as the messages are numbered by what is already there. */
export async function addMessages(store: Store, session: string, id: string, messages: Reply[]): Promise<Change> {
  const record = resultKey({ session, id });
  const count = Object.keys(await store.get(record)).length;
  return { op: "set", record, fields: { [count]: JSON.stringify(messages) }, ttlMs: resultKey.lifetime.ttlMs };
}

export function saveResult(session: string, id: string, result: TurnResult): Change {
  const fields = { result: JSON.stringify(result) };
  return { op: "set", record: resultKey({ session, id }), fields, ttlMs: resultKey.lifetime.ttlMs };
}
