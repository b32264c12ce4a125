import { randomUUID } from "node:crypto";
import { SECOND_MS } from "../../base/time.js";
import type { Change, Guard, Store } from "../../storage/backend.js";
import { type Booking, bookCalls } from "../usage/ledger.js";
import { lapsedKey, reservationKey, reservationsKey } from "./keys.js";
import type { Amounts, Cap, Payer } from "./meters.js";
import { type Charge, changeHeld, chargeMeters, estimated, hasRoom, refundOf } from "./meters.js";

// A reservation is the most that one call can cost, held on its payers' meters from before the call until it is settled.
// It is made in the same commit as the check for room, so what is spent and held together stays within each cap. It ends
// once: its worker settles it, or it lapses by the store's clock and any worker charges it in full, as the provider may
// have billed that much. A crash, a freeze or a wrong clock can therefore count too much, and never too little. A worker
// that outlives its lapsed reservation replaces that charge with the true one.

/** A reservation that has not been renewed for this long belonged to a worker that is gone. */
export const RESERVATION_LIFE_MS = 30 * SECOND_MS;

export interface Terms {
  payers: Payer[];
  booking: Booking;
  model: string;
  amounts: Amounts;
}

export interface Reservation {
  renew(): Promise<unknown>;
  /** Hands back what was reserved, and charges what was used. `alongside` goes in the same commit. */
  settle(charge: Charge, alongside?: readonly Change[]): Promise<void>;
}

/** `undefined` if a cap no longer has room. The check and the claim are one commit, so no two workers share the room. */
export async function reserve(store: Store, caps: readonly Cap[], terms: Terms): Promise<Reservation | undefined> {
  const { payers, amounts } = terms;
  const { date } = terms.booking;
  const id = randomUUID();
  const stored = JSON.stringify(terms);
  const stillStands: Guard = { record: reservationKey({ id }), field: "terms", equals: stored };

  const isOurs = await store.commit({
    guards: hasRoom(caps, date, amounts),
    changes: [
      { op: "set", record: reservationKey({ id }), fields: { terms: stored } },
      ...extend(store, id),
      ...changeHeld(payers, date, amounts, 1),
    ],
  });
  if (!isOurs) return undefined;

  return {
    renew: () => store.commit({ guards: [stillStands], changes: extend(store, id) }),
    async settle(charge, alongside = []) {
      const charged = [...chargeMeters(payers, date, charge), ...alongside];
      if (await store.commit({ guards: [stillStands], changes: [...release(id, terms), ...charged] })) return;

      const refund = chargeMeters(payers, date, refundOf(estimated(amounts)));
      const isCorrected = await store.commit({
        guards: [{ record: lapsedKey({ id }), field: "charged", equals: "1" }],
        changes: [{ op: "delete", record: lapsedKey({ id }) }, ...charged, ...refund],
      });
      if (!isCorrected) await store.commit({ changes: charged });
    },
  };
}

/** Charges those that have lapsed in full, and enters each in the ledger as a call of unknown usage. */
export async function settleAbandoned(store: Store): Promise<void> {
  for (;;) {
    const [id] = await store.members(reservationsKey(), { limit: 1 });
    if (!id) return;
    const { terms: stored, expiresAtMs } = await store.get(reservationKey({ id }));
    if (!stored || !expiresAtMs || Number(expiresAtMs) > store.now()) return;

    const terms: Terms = JSON.parse(stored);
    await store.commit({
      guards: [{ record: reservationKey({ id }), field: "expiresAtMs", equals: expiresAtMs }],
      changes: [
        ...release(id, terms),
        ...chargeMeters(terms.payers, terms.booking.date, estimated(terms.amounts)),
        { op: "set", record: lapsedKey({ id }), fields: { charged: "1" }, ttlMs: lapsedKey.lifetime.ttlMs },
        ...bookCalls([{ model: terms.model }], terms.booking),
      ],
    });
  }
}

function extend(store: Store, id: string): Change[] {
  const expiresAtMs = store.now() + RESERVATION_LIFE_MS;
  return [
    { op: "set", record: reservationKey({ id }), fields: { expiresAtMs: String(expiresAtMs) } },
    { op: "index", index: reservationsKey(), member: id, score: expiresAtMs },
  ];
}

function release(id: string, { payers, booking, amounts }: Terms): Change[] {
  return [
    { op: "delete", record: reservationKey({ id }) },
    { op: "unindex", index: reservationsKey(), member: id },
    ...changeHeld(payers, booking.date, amounts, -1),
  ];
}
