import { isDeepStrictEqual } from "node:util";
import type { Change, Fields } from "../storage/backend.js";
import type { Item } from "../storage/contents.js";
import type { Kind, Owner, Owners } from "./kinds.js";
import * as sessions from "./sessions/keys.js";

/** Everything that a store can hold. */
export const KINDS: readonly Kind[] = [
  // One line for each folder's `keys.ts`.
  sessions,
].flatMap((keys) => Object.values<Kind>(keys));

/** The kind that a piece of a store is of, with the variable parts of its key. */
export function findKind(item: Pick<Item, "kind" | "key">): { kind: Kind; parts: Fields } | undefined {
  for (const kind of KINDS) {
    const parts = kind.shape === item.kind && kind.parse(item.key);
    if (parts) return { kind, parts };
  }
  return undefined;
}

/** The changes that take an owner's data out of a piece of a store. They touch nobody else's. */
export function changesToErase(owner: Owner, item: Item): Change[] {
  const found = findKind(item);
  if (!found) throw new Error(`No stored kind is declared for the ${item.kind} ${item.key.split(":")[0]}.`);
  const { erase } = found.kind;
  const { parts } = found;
  const isOwn = (owners: Owners) => [owners ?? []].flat().some((other) => isDeepStrictEqual(other, owner));

  if (!erase || "never" in erase) return [];
  if ("key" in erase) return isOwn(erase.key(parts, item.kind === "record" ? item.fields : {})) ? remove(item) : [];
  if ("member" in erase && item.kind === "index") {
    return remove({ ...item, members: item.members.filter(([member]) => isOwn(erase.member(member, parts))) });
  }
  if ("field" in erase && item.kind === "record") {
    const own = Object.entries(item.fields).filter(([name, value]) => isOwn(erase.field(name, value, parts)));
    const fields = Object.fromEntries(own.map(([name]) => [name, null]));
    return own.length > 0 ? [{ op: "set", record: item.key, fields }] : [];
  }
  throw new Error(`The kind ${found.kind.pattern} declares an erasure that does not fit a ${item.kind}.`);
}

function remove(item: Item): Change[] {
  switch (item.kind) {
    case "record":
      return [{ op: "delete", record: item.key }];
    case "log":
      return [{ op: "shift", log: item.key, count: item.values.length }];
    case "index":
      return item.members.map(([member]) => ({ op: "unindex", index: item.key, member }));
  }
}
