import { NatterError } from "../base/errors.js";
import type { Change, Store } from "./backend.js";

/** Raise this, and add a migration, whenever stored data changes in a way that older code would misread. */
export const FORMAT_VERSION = 2;

/** The record that describes the store itself. */
export const META = "meta";

export interface Meta {
  format?: string;
  /** Tells this store's data from any other's. A restore or a migration gives it a new one. */
  id?: string;
  /** The id that the state folder knew when a restore or a migration filled this store. */
  replaces?: string;
  /** A counter that running bots raise, so that an older copy of the data can be told from the latest. */
  checkpoint?: string;
  /** The command with which Natter 0.2.0 was filling the store when it was broken off. */
  unfinished?: string;
  /** The backend that `natter migrate` took the data to, leaving this copy to go stale. */
  movedTo?: string;
  /** The same in the two stores of a migration. */
  migration?: string;
}

export function readMeta(store: Store): Promise<Meta> {
  return store.get(META);
}

export function requireKnownFormat(format: number): void {
  if (format <= FORMAT_VERSION) return;
  throw new NatterError(
    `The stored data has format ${format}, and this Natter reads up to ${FORMAT_VERSION}. ` +
      "Upgrade Natter; the data was not changed.",
    { code: "newer_format" },
  );
}

export function requireWhole({ format = "0", unfinished }: Meta): void {
  requireKnownFormat(Number(format));
  if (!unfinished) return;
  throw new NatterError(`\`natter ${unfinished}\` did not finish, so the data is incomplete. Run it again.`, {
    code: "state_unfinished",
  });
}

/** Refuses a store that is too new, incomplete or stale. */
export function requireUsable(meta: Meta): void {
  requireWhole(meta);
  if (meta.movedTo) {
    const message =
      meta.movedTo === "redis"
        ? "The data was moved to Redis. Set REDIS_URL, and go on there or bring it back with `natter migrate --to sqlite`."
        : "The data was moved to SQLite. Unset REDIS_URL to go on there, or bring it back with `natter migrate`.";
    throw new NatterError(message, { code: "state_moved" });
  }
}

/** Stamps a new store with the format version. */
export async function claimFormat(store: Store, { format }: Meta): Promise<void> {
  if (format !== undefined) return;
  await store.commit({ changes: [stampFormat()] });
}

export const stampFormat = (): Change => ({ op: "set", record: META, fields: { format: String(FORMAT_VERSION) } });

export const isOlderFormat = ({ format }: Meta) => Number(format) < FORMAT_VERSION;
