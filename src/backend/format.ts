import { NatterError } from "../errors.js";
import type { Store } from "./backend.js";

/** Raise this, and add a migration, whenever stored data changes in a way that older code would misread. */
export const FORMAT_VERSION = 1;

/** The record that describes the store itself. */
export const META = "meta";

export interface Meta {
  format?: string;
  /** The command that is filling the store, until it has finished. */
  unfinished?: string;
  /** The backend that `natter migrate` took the data to, leaving this copy to go stale. */
  movedTo?: string;
  /** The same in the two stores of a migration. */
  migration?: string;
}

export function readMeta(store: Store): Promise<Meta> {
  return store.get(META);
}

export async function writeMeta(store: Store, meta: Meta): Promise<void> {
  const fields = { format: String(FORMAT_VERSION), ...meta };
  await store.commit({
    changes: [
      { op: "delete", record: META },
      { op: "set", record: META, fields },
    ],
  });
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

/** Stamps a new store with the format version, and refuses one that is too new, incomplete or stale. */
export async function claimFormat(store: Store, meta: Meta): Promise<void> {
  requireWhole(meta);
  if (meta.movedTo) {
    const message =
      meta.movedTo === "redis"
        ? "The data was moved to Redis. Set REDIS_URL, and go on there or bring it back with `natter migrate --to sqlite`."
        : "The data was moved to SQLite. Unset REDIS_URL to go on there, or bring it back with `natter migrate`.";
    throw new NatterError(message, { code: "state_moved" });
  }
  if (meta.format === undefined) await writeMeta(store, {});
}
