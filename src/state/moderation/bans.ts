import type { Conversation } from "../../core/channel/messages.js";
import type { Change, Guard, Store } from "../../storage/backend.js";
import { BAN_FIELD } from "../pairing/fields.js";
import { pairingKey } from "../pairing/keys.js";
import { loadPairing, type Pairing } from "../pairing/pairing.js";
import { bannedKey } from "./keys.js";

// A ban is a field of the person's pairing record, because every message reads that record anyway.

export const EVERYWHERE = "*";

export interface Ban {
  person: string;
  /** The id of the group or the server in which it holds, or `*` for everywhere. */
  where: string;
  /** Left out, it holds until it is lifted. */
  untilMs?: number;
}

function scopesOf({ kind, id, parentId }: Conversation): string[] {
  return kind === "direct" ? [EVERYWHERE] : [EVERYWHERE, id, ...(parentId ? [parentId] : [])];
}

/** Those that have not run out. */
export function bansOf({ person, bans = {} }: Pairing, nowMs: number): Ban[] {
  return Object.entries(bans)
    .map(([where, until]) => ({ person, where, untilMs: Number(until) || undefined }))
    .filter(({ untilMs }) => untilMs === undefined || untilMs > nowMs);
}

export function isBanned(pairing: Pairing, conversation: Conversation, nowMs: number): boolean {
  return bansOf(pairing, nowMs).some(({ where }) => scopesOf(conversation).includes(where));
}

/** Whether the person has a ban in that very place, or without `where` any. */
export function hasBan(pairing: Pairing, where: string | undefined, nowMs: number): boolean {
  return bansOf(pairing, nowMs).some((ban) => ban.where === (where ?? ban.where));
}

/** These fail if the person has been banned from the conversation since their pairing was read. */
export function notBannedSince({ person, bans = {} }: Pairing, conversation: Conversation): Guard[] {
  const record = pairingKey({ person });
  return scopesOf(conversation)
    .filter((where) => !Object.hasOwn(bans, where))
    .map((where) => ({ record, field: BAN_FIELD + where, equals: null }));
}

/** It replaces any ban of that person in the same place. */
export function saveBan({ person, where, untilMs }: Ban, nowMs: number): Change[] {
  return [
    { op: "set", record: pairingKey({ person }), fields: { [BAN_FIELD + where]: String(untilMs ?? "never") } },
    { op: "index", index: bannedKey(), member: person, score: -nowMs },
  ];
}

/** Lifts a person's ban in one place, or without `where` all of them. */
export function liftBans({ person, bans = {} }: Pairing, where?: string): Change[] {
  const lifted = Object.keys(bans).filter((each) => each === (where ?? each));
  const fields = Object.fromEntries(lifted.map((each) => [BAN_FIELD + each, null]));
  const unlist: Change = { op: "unindex", index: bannedKey(), member: person };
  return [
    { op: "set", record: pairingKey({ person }), fields },
    ...(lifted.length === Object.keys(bans).length ? [unlist] : []),
  ];
}

/** The bans that hold now, the latest person first. */
export async function listBans(store: Store): Promise<Ban[]> {
  const pairings = await Promise.all((await store.members(bannedKey())).map((person) => loadPairing(store, person)));
  return pairings.flatMap((pairing) => bansOf(pairing, store.now()));
}
