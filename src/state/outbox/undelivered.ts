import type { Change, Store } from "../../storage/backend.js";
import { allUndeliveredKey, undeliveredKey } from "./keys.js";
import type { OutboxItem } from "./outbox.js";

export interface Undelivered {
  atMs: number;
  account: string;
  reason: string;
  item: OutboxItem;
}

export function markUndelivered(reply: Undelivered): Change[] {
  const { id } = reply.item;
  return [
    { op: "set", record: undeliveredKey({ id }), fields: { id, reply: JSON.stringify(reply) } },
    { op: "index", index: allUndeliveredKey(), member: id, score: reply.atMs },
  ];
}

export async function loadUndelivered(store: Store, id: string): Promise<Undelivered | undefined> {
  const { reply } = await store.get(undeliveredKey({ id }));
  return reply === undefined ? undefined : JSON.parse(reply);
}

/** Oldest first. */
export async function listUndelivered(store: Store): Promise<Undelivered[]> {
  const replies = await Promise.all((await store.members(allUndeliveredKey())).map((id) => loadUndelivered(store, id)));
  return replies.filter((reply) => reply !== undefined);
}

/** Takes a reply off the list along with other changes, unless someone else just has. */
export function takeUndelivered(store: Store, id: string, changes: Change[]): Promise<boolean> {
  const record = undeliveredKey({ id });
  return store.commit({
    guards: [{ record, field: "id", equals: id }],
    changes: [{ op: "delete", record }, { op: "unindex", index: allUndeliveredKey(), member: id }, ...changes],
  });
}
