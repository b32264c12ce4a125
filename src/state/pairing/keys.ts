import { HOUR_MS, MINUTE_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";
import { BAN_FIELD } from "./fields.js";

const CODE_LIFETIME = { ttlMs: HOUR_MS };

/** A stranger's open request to chat. */
export const requestKey = declareKind({
  pattern: "pairing-request:{code}",
  shape: "record",
  owner: "person",
  lifetime: CODE_LIFETIME,
  erase: {
    key: (_, { request = "" }) => ({ person: JSON.parse(request).person }),
    alongside: ({ code }) => [{ op: "unindex", index: requestsKey(), member: code }],
  },
});

/** The codes of the open requests, in the order in which they run out. */
export const requestsKey = declareKind({
  pattern: "pairing-requests",
  shape: "index",
  owner: "bot",
  lifetime: "until_done",
});

/** A stranger has been sent a code, and gets no other while it lasts. */
export const askedKey = declareKind({
  pattern: "pairing-asked:{account}:{person}",
  shape: "record",
  owner: "person",
  lifetime: CODE_LIFETIME,
  erase: { key: ({ person }) => ({ person }) },
});

/** How many codes have ever been issued. */
export const issuedKey = declareKind({
  pattern: "pairing-issued",
  shape: "record",
  owner: "bot",
  lifetime: "permanent",
});

/** The log has warned that too many requests are open. */
export const warnedKey = declareKind({
  pattern: "pairing-warned",
  shape: "record",
  owner: "bot",
  lifetime: { ttlMs: 10 * MINUTE_MS },
});

/** A person's name, the accounts that they are approved for, whether they are an owner, and their bans. */
export const pairingKey = declareKind({
  pattern: "paired:{person}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  // Erasing a person must not lift their bans.
  erase: { field: (name, _, { person }) => (name.startsWith(BAN_FIELD) ? undefined : { person }) },
});

export const pairedKey = declareKind({
  pattern: "paired",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: (person) => ({ person }) },
});

export const pairedOwnersKey = declareKind({
  pattern: "paired-owners",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: (person) => ({ person }) },
});
