import { DAY_MS } from "../../base/time.js";
import { parseKeptFile, weightOf } from "../kept-file.js";
import { declareKind, type Owner } from "../kinds.js";

/** A file that was sent in web chat. It is in the store, where a worker on another machine can fetch it. */
export const uploadKey = declareKind({
  pattern: "upload:{ref}",
  shape: "record",
  owner: "person",
  lifetime: { ttlMs: DAY_MS },
  erase: { key: (_, { person }) => (person ? { person } : undefined) },
});

// In the next three kinds, a file is named by its `KeptFile` as JSON, so that an index alone tells whose it is.

/** A file that counts against a quota, and when it was last stored. `eraseFiles` also removes the file itself. */
export const keptFileKey = declareKind({
  pattern: "kept-file:{file}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: {
    key: ({ file }) => ownersOf(file),
    alongside({ file }) {
      const kept = parseKeptFile(file);
      return [{ op: "add", record: keptBytesKey(), amounts: { [kept.pool]: -weightOf(kept) } }];
    },
  },
});

/** The files of a pool, the oldest first. */
export const poolFilesKey = declareKind({
  pattern: "pool-files:{pool}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: ownersOf },
});

export const personFilesKey = declareKind({
  pattern: "person-files:{pool}:{person}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: ownersOf },
});

/** A field for each pool, with the weight of its files. */
export const keptBytesKey = declareKind({
  pattern: "kept-bytes",
  shape: "record",
  owner: "bot",
  lifetime: "permanent",
});

function ownersOf(file: string): Owner[] {
  const { person, session } = parseKeptFile(file);
  return [{ person }, { session }];
}
