import { NatterError } from "../errors.js";
import type { Store } from "./backend.js";

/** Raise this, and add a migration, whenever stored data changes in a way that older code would misread. */
const FORMAT_VERSION = 1;
const META = "meta";

export async function storedFormat(store: Store): Promise<number | undefined> {
  const { format } = await store.get(META);
  return format === undefined ? undefined : Number(format);
}

/** Stamps a new store with the format version, and refuses one that a newer Natter wrote. */
export async function claimFormat(store: Store): Promise<void> {
  const format = await storedFormat(store);
  if (format === undefined) {
    await store.commit({ changes: [{ op: "set", record: META, fields: { format: String(FORMAT_VERSION) } }] });
  } else if (format > FORMAT_VERSION) {
    throw new NatterError(
      `The stored data has format ${format}, and this Natter reads up to ${FORMAT_VERSION}. ` +
        "Upgrade Natter; the data was not changed.",
      { code: "newer_format" },
    );
  }
}
