import type { Change, Store } from "../../storage/backend.js";
import { allUndeliveredKey, undeliveredInKey, undeliveredKey } from "./keys.js";
import type { OutboxItem } from "./outbox.js";
import { noteFate } from "./tracking.js";

export interface Undelivered {
  atMs: number;
  account: string;
  reason: string;
  item: OutboxItem;
}

const indexesOf = ({ account, item }: Undelivered) => [
  allUndeliveredKey(),
  undeliveredInKey({ account, chat: item.conversation.id }),
];

export function markUndelivered(reply: Undelivered): Change[] {
  const { id } = reply.item;
  return [
    { op: "set", record: undeliveredKey({ id }), fields: { id, reply: JSON.stringify(reply) } },
    ...indexesOf(reply).map((index): Change => ({ op: "index", index, member: id, score: reply.atMs })),
    ...noteFate(reply.item, { kind: "undelivered", reason: reply.reason }),
  ];
}

export async function loadUndelivered(store: Store, id: string): Promise<Undelivered | undefined> {
  const { reply } = await store.get(undeliveredKey({ id }));
  return reply === undefined ? undefined : JSON.parse(reply);
}

/** Oldest first. */
export function listUndelivered(store: Store, limit?: number): Promise<Undelivered[]> {
  return loadAll(store, allUndeliveredKey(), limit);
}

export function undeliveredIn(store: Store, chat: { account: string; chat: string }): Promise<Undelivered[]> {
  return loadAll(store, undeliveredInKey(chat));
}

async function loadAll(store: Store, index: string, limit?: number): Promise<Undelivered[]> {
  const replies = await Promise.all((await store.members(index, { limit })).map((id) => loadUndelivered(store, id)));
  return replies.filter((reply) => reply !== undefined);
}

/** Takes a reply off the list along with other changes, unless someone else just has. */
export function takeUndelivered(store: Store, reply: Undelivered, changes: Change[]): Promise<boolean> {
  const { id } = reply.item;
  const record = undeliveredKey({ id });
  const unlisting = indexesOf(reply).map((index): Change => ({ op: "unindex", index, member: id }));
  return store.commit({
    guards: [{ record, field: "id", equals: id }],
    changes: [{ op: "delete", record }, ...unlisting, ...changes],
  });
}
