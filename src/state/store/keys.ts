import { META } from "../../storage/format.js";
import { LEASE_MS } from "../../storage/lease.js";
import { declareKind } from "../kinds.js";

// The storage layer builds these keys itself. They describe one store and the processes on it, so no backup has them.

/** The store's format, id and checkpoint. */
export const metaKey = declareKind({ pattern: META, shape: "record", owner: "bot", lifetime: "permanent" });

/** Which process is connected to a channel account, or is changing the files of a space. */
export const leaseKey = declareKind({
  pattern: "lease:{name}",
  shape: "record",
  owner: "bot",
  lifetime: { ttlMs: LEASE_MS },
});
