import { randomUUID } from "node:crypto";
import type { Address } from "../../core/channel/account.js";
import type { Change, Store } from "../../storage/backend.js";
import { erasureKey, erasuresKey } from "./keys.js";
import type { SessionChat } from "./people.js";

export interface Erasure {
  id: string;
  owner: { person: string } | { session: string };
  /** Who is told once it is done. */
  tell?: { to: Address; locale: string };
  /** Copied from the index before any is erased, so that a crash cannot lose one that is half done. */
  chats: SessionChat[];
  /** Set once the data is gone. Only the last pass is left, which is due then. */
  lastPassAtMs?: number;
}

export function newErasure(owner: Erasure["owner"], tell?: Erasure["tell"]): Erasure {
  return { id: randomUUID(), owner, tell, chats: [] };
}

export function putErasure(erasure: Erasure): Change[] {
  const { id, lastPassAtMs = 0 } = erasure;
  return [
    { op: "set", record: erasureKey({ id }), fields: { erasure: JSON.stringify(erasure) } },
    { op: "index", index: erasuresKey(), member: id, score: lastPassAtMs },
  ];
}

export function dropErasure({ id }: Erasure): Change[] {
  return [
    { op: "delete", record: erasureKey({ id }) },
    { op: "unindex", index: erasuresKey(), member: id },
  ];
}

export async function loadErasure(store: Store, id: string): Promise<Erasure | undefined> {
  const { erasure } = await store.get(erasureKey({ id }));
  return erasure === undefined ? undefined : JSON.parse(erasure);
}

/** The first ones that have something to be done by `atMs`. */
export async function dueErasures(store: Store, atMs: number, limit: number): Promise<Erasure[]> {
  const ids = await store.members(erasuresKey(), { limit });
  const erasures = await Promise.all(ids.map((id) => loadErasure(store, id)));
  return erasures.flatMap((erasure) => (erasure && (erasure.lastPassAtMs ?? 0) <= atMs ? erasure : []));
}

export async function isErasureDue(store: Store): Promise<boolean> {
  return (await dueErasures(store, store.now(), 1)).length > 0;
}
