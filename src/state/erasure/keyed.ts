import { type Change, type Fields, keyOf, type Store, startRecordOf } from "../../storage/backend.js";
import { changesToErase, KINDS } from "../catalog.js";
import type { Kind, Owner } from "../kinds.js";

const partsIn = ({ pattern }: Kind) => [...pattern.matchAll(/\{(\w+)\}/g)].map(([, name]) => name).join();

const keyFrom = ({ pattern }: Kind, parts: Fields) =>
  pattern.replace(/\{(\w+)\}/g, (_, name: string) => keyOf(parts[name] ?? ""));

/**
 * Erases every kind whose key is made of the owner's name alone, such as `transcript:{session}`, in the way that the kind
 * declares. A new kind of that form therefore needs no code here.
 */
export async function changesToEraseKeyed(store: Store, owner: Owner, except: readonly Kind[] = []): Promise<Change[]> {
  const kinds = KINDS.filter((kind) => partsIn(kind) === Object.keys(owner).join() && !except.includes(kind));
  return (await Promise.all(kinds.map((kind) => changesToEraseKey(store, owner, kind, keyFrom(kind, owner))))).flat();
}

/** The same for one key, which others may share. */
export async function changesToEraseKey(store: Store, owner: Owner, { shape }: Kind, key: string): Promise<Change[]> {
  if (shape === "record") {
    const fields = await store.get(key);
    return Object.keys(fields).length > 0 ? changesToErase(owner, { kind: shape, key, fields }) : [];
  }
  if (shape === "index") {
    const members = (await store.members(key)).map((member): [string, number] => [member, 0]);
    return changesToErase(owner, { kind: shape, key, members });
  }
  if (changesToErase(owner, { kind: shape, key, values: [] }).length === 0) return [];
  return [
    { op: "shift", log: key, count: await store.length(key) },
    { op: "delete", record: startRecordOf(key) },
  ];
}
