import { DAY_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** A file that was sent in web chat. It is in the store, where a worker on another machine can fetch it. */
export const uploadKey = declareKind({
  pattern: "upload:{ref}",
  shape: "record",
  owner: "person",
  lifetime: { ttlMs: DAY_MS },
  erase: { key: (_, { person }) => (person ? { person } : undefined) },
});
