import { randomInt } from "node:crypto";
import { NatterError } from "../../base/errors.js";
import type { Catalog } from "../../base/texts/catalog.js";
import type { Address } from "../../core/channel/account.js";
import type { Change, Fields, Store } from "../../storage/backend.js";
import { withPrefix } from "../fields.js";
import { addToOutbox, notice } from "../outbox/outbox.js";
import { updatePerson } from "../people/people.js";
import { BAN_FIELD } from "./fields.js";
import {
  askedKey,
  issuedKey,
  pairedKey,
  pairedOwnersKey,
  pairingKey,
  requestKey,
  requestsKey,
  warnedKey,
} from "./keys.js";

const CODE_LIFE_MS = requestKey.lifetime.ttlMs;
const CODE_LENGTH = 8;
// No characters that can be taken for each other.
const CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789";
export const MAX_PENDING = 200;

const ACCOUNT_FIELD = "account:";

export interface PairingRequest {
  code: string;
  person: string;
  name?: string;
  replyTo: Address;
  locale: string;
  expiresAtMs: number;
}

export interface Pairing {
  person: string;
  name?: string;
  /** Approval is for the bot that the person wrote to, not for others on the same platform. */
  accounts: string[];
  isOwner: boolean;
  /** Set with `/timezone`, paired or not. It is kept here because every message reads this record anyway. */
  timeZone?: string;
  /** By where each holds, when it ends. `moderation/bans.ts` reads them. */
  bans?: Fields;
}

export async function loadPairing(store: Store, person: string): Promise<Pairing> {
  const fields = await store.get(pairingKey({ person }));
  const accounts = Object.keys(fields).filter((field) => field.startsWith(ACCOUNT_FIELD));
  const bans = withPrefix(fields, BAN_FIELD);
  return {
    person,
    name: fields.name,
    accounts: accounts.map((field) => field.slice(ACCOUNT_FIELD.length)),
    isOwner: fields.owner !== undefined,
    timeZone: fields.timeZone,
    ...(bans.length > 0 && { bans: Object.fromEntries(bans) }),
  };
}

export function saveTimeZone(person: string, timeZone: string | null): Change {
  return { op: "set", record: pairingKey({ person }), fields: { timeZone } };
}

/** A revoked pairing leaves a mark and nothing else, as on some platforms only that tells a person's id from a group's. */
export async function wasEverPaired(store: Store, person: string): Promise<boolean> {
  return (await fieldsBesidesBans(store, person)).some((field) => field !== "timeZone");
}

async function fieldsBesidesBans(store: Store, person: string): Promise<string[]> {
  return Object.keys(await store.get(pairingKey({ person }))).filter((field) => !field.startsWith(BAN_FIELD));
}

export const approvedPeople = (store: Store) => store.members(pairedKey());

export async function listPairings(store: Store): Promise<Pairing[]> {
  return Promise.all((await approvedPeople(store)).map((person) => loadPairing(store, person)));
}

export async function hasPairedOwner(store: Store): Promise<boolean> {
  return (await store.members(pairedOwnersKey(), { limit: 1 })).length > 0;
}

/** The requests that are still open, oldest first. */
export async function listRequests(store: Store): Promise<PairingRequest[]> {
  const codes = await store.members(requestsKey());
  const requests = await Promise.all(codes.map((code) => loadRequest(store, code)));

  const expired = codes.filter((_, i) => !requests[i]);
  if (expired.length > 0) await store.commit({ changes: expired.map(unlist) });
  return requests.filter((request) => request !== undefined);
}

/** Stores a request and the message with its code. A stranger gets one code for as long as it lasts. */
export async function requestPairing(
  store: Store,
  catalog: Catalog,
  stranger: Omit<PairingRequest, "code" | "expiresAtMs">,
  causeId?: string,
): Promise<"sent" | "already_sent" | "too_many"> {
  const asked = askedKey({ account: stranger.replyTo.account, person: stranger.person });
  if ((await store.get(asked)).code) return "already_sent";
  // Read first, so that a code issued from here on counts against the room, whether or not it is seen as open.
  const issued = Number((await store.get(issuedKey())).count ?? 0);
  const room = MAX_PENDING - (await countOpen(store));
  if (room <= 0) return "too_many";

  const code = Array.from({ length: CODE_LENGTH }, () => CODE_ALPHABET[randomInt(CODE_ALPHABET.length)]).join("");
  const request: PairingRequest = { ...stranger, code, expiresAtMs: store.now() + CODE_LIFE_MS };
  const stored = await store.commit({
    guards: [
      { record: asked, field: "code", equals: null },
      { record: issuedKey(), sumOf: ["count"], atMost: issued + room - 1 },
    ],
    changes: [
      { op: "add", record: issuedKey(), amounts: { count: 1 } },
      { op: "set", record: asked, fields: { code }, ttlMs: CODE_LIFE_MS },
      { op: "set", record: requestKey({ code }), fields: { request: JSON.stringify(request) }, ttlMs: CODE_LIFE_MS },
      { op: "index", index: requestsKey(), member: code, score: request.expiresAtMs },
      ...addToOutbox(
        request.replyTo,
        [{ ...notice(catalog.texts(request.locale).pairing.code(code, request.person)), causeId }],
        store.now(),
      ),
    ],
  });
  // Others were given codes meanwhile, and any that were also seen as open have counted twice.
  return stored ? "sent" : requestPairing(store, catalog, stranger, causeId);
}

/** Resolves with `true` for one caller in ten minutes, who is to warn that too many requests are open. */
export async function claimCrowdWarning(store: Store): Promise<boolean> {
  const record = warnedKey();
  if ((await store.get(record)).warned) return false;
  return store.commit({
    guards: [{ record, field: "warned", equals: null }],
    changes: [{ op: "set", record, fields: { warned: "1" }, ttlMs: warnedKey.lifetime.ttlMs }],
  });
}

/** Requests run out in the order of the index, so while the oldest is open, none of the others need be read. */
async function countOpen(store: Store): Promise<number> {
  const codes = await store.members(requestsKey());
  const [oldest] = codes;
  if (oldest === undefined || (await loadRequest(store, oldest))) return codes.length;
  return (await listRequests(store)).length;
}

export async function approvePairing(
  store: Store,
  catalog: Catalog,
  { code, asOwner }: { code: string; asOwner: boolean },
): Promise<PairingRequest> {
  const request = await requireRequest(store, code);
  const { person, name = null, replyTo, locale } = request;

  await store.commit({
    changes: [
      ...closeRequest(request),
      { op: "delete", record: askedKey({ account: replyTo.account, person }) },
      ...addPairing({ person, name, account: replyTo.account, asOwner }, store.now()),
      ...(await updatePerson(store, person, { name: request.name })),
      ...addToOutbox(replyTo, [notice(catalog.texts(locale).pairing.approved)], store.now()),
    ],
  });
  return request;
}

/** Admits a person on one account. With no `name`, the one that is stored stays. */
export function addPairing(
  { person, name, account, asOwner }: { person: string; name?: string | null; account: string; asOwner?: boolean },
  nowMs: number,
): Change[] {
  const fields = {
    ...(name !== undefined && { name }),
    [ACCOUNT_FIELD + account]: "1",
    ...(asOwner && { owner: "1" }),
  };
  const indexes = asOwner ? [pairedKey(), pairedOwnersKey()] : [pairedKey()];
  return [
    { op: "set", record: pairingKey({ person }), fields },
    ...indexes.map((index): Change => ({ op: "index", index, member: person, score: nowMs })),
  ];
}

/** The stranger is not told, and cannot ask again until the code would have run out. */
export async function denyPairing(store: Store, code: string): Promise<PairingRequest> {
  const request = await requireRequest(store, code);
  await store.commit({ changes: closeRequest(request) });
  return request;
}

export async function revokePairing(store: Store, person: string): Promise<void> {
  if ((await loadPairing(store, person)).accounts.length === 0) {
    throw new NatterError(`${person} is not paired. \`natter pairing list\` shows who is.`, { code: "not_paired" });
  }
  const cleared = Object.fromEntries((await fieldsBesidesBans(store, person)).map((field) => [field, null]));
  await store.commit({
    changes: [
      { op: "set", record: pairingKey({ person }), fields: { ...cleared, revoked: "1" } },
      ...[pairedKey(), pairedOwnersKey()].map((index): Change => ({ op: "unindex", index, member: person })),
    ],
  });
}

async function loadRequest(store: Store, code: string): Promise<PairingRequest | undefined> {
  const { request } = await store.get(requestKey({ code }));
  return request === undefined ? undefined : JSON.parse(request);
}

async function requireRequest(store: Store, code: string): Promise<PairingRequest> {
  const request = await loadRequest(store, code.trim().toUpperCase());
  if (request) return request;
  throw new NatterError(
    `No open request has the code ${code}. Codes last an hour; \`natter pairing list\` shows the open ones.`,
    { code: "no_such_code" },
  );
}

function closeRequest({ code }: PairingRequest): Change[] {
  return [{ op: "delete", record: requestKey({ code }) }, unlist(code)];
}

function unlist(code: string): Change {
  return { op: "unindex", index: requestsKey(), member: code };
}
