import { isDeepStrictEqual } from "node:util";
import type { Change, Fields } from "../storage/backend.js";
import type { Item } from "../storage/contents.js";
import * as budgets from "./budgets/keys.js";
import * as caches from "./caches/keys.js";
import * as channels from "./channels/keys.js";
import * as chatter from "./chatter/keys.js";
import * as feedback from "./feedback/keys.js";
import * as files from "./files/keys.js";
import * as intake from "./intake/keys.js";
import { declareKind, type Kind, type Owner, type Owners } from "./kinds.js";
import * as mcp from "./mcp/keys.js";
import * as moderation from "./moderation/keys.js";
import * as outbox from "./outbox/keys.js";
import * as pairing from "./pairing/keys.js";
import * as people from "./people/keys.js";
import * as plugins from "./plugins/keys.js";
import * as schedules from "./schedules/keys.js";
import * as search from "./search/keys.js";
import * as sessions from "./sessions/keys.js";
import { personOfSession } from "./sessions/session-key.js";
import * as store from "./store/keys.js";
import * as usage from "./usage/keys.js";

/** Where a trimmed log now starts. The storage layer builds this key itself, and it is erased with its log. */
const logStartKey = declareKind({
  pattern: "log-start:{log}",
  shape: "record",
  owner: "conversation",
  lifetime: "permanent",
  erase: {
    key({ log }): Owners {
      const found = findKind({ kind: "log", key: log });
      const erase = found?.kind.erase;
      return found && erase && "key" in erase ? erase.key(found.parts, {}) : undefined;
    },
  },
});

/** Everything that a store can hold. */
export const KINDS: readonly Kind[] = [
  // One line for each folder's `keys.ts`.
  budgets,
  caches,
  channels,
  chatter,
  feedback,
  files,
  intake,
  moderation,
  mcp,
  outbox,
  pairing,
  people,
  plugins,
  schedules,
  search,
  sessions,
  store,
  usage,
  { logStartKey },
].flatMap((keys) => Object.values<Kind>(keys));

/** The kind that a piece of a store is of, with the variable parts of its key. */
export function findKind(item: Pick<Item, "kind" | "key">): { kind: Kind; parts: Fields } | undefined {
  for (const kind of KINDS) {
    const parts = kind.shape === item.kind && kind.parse(item.key);
    if (parts) return { kind, parts };
  }
  return undefined;
}

/**
 * The changes that take an owner's data out of a piece of a store, and nobody else's. A person also owns their direct
 * sessions. Their lines in a group's log are left to `erasure/redaction.ts`.
 */
export function changesToErase(owner: Owner, item: Item): Change[] {
  const found = findKind(item);
  if (!found) throw new Error(`No stored kind is declared for the ${item.kind} ${item.key.split(":")[0]}.`);
  const { erase } = found.kind;
  const { parts } = found;
  const isOwn = (owners: Owners) => [owners ?? []].flat().some((other) => belongsTo(owner, other));

  if (!erase || "never" in erase) return [];
  if ("key" in erase) {
    const owners = erase.key(parts, item.kind === "record" ? item.fields : {});
    return isOwn(owners) ? [...remove(item), ...(erase.alongside?.(parts) ?? [])] : [];
  }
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

function belongsTo(owner: Owner, other: Owner): boolean {
  if ("person" in owner && "session" in other) return personOfSession(other.session) === owner.person;
  return isDeepStrictEqual(owner, other);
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
