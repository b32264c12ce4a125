import { DAY_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** The tools that an MCP server last listed. */
export const mcpToolsKey = declareKind({
  pattern: "mcp-tools:{server}",
  shape: "record",
  owner: "bot",
  lifetime: "permanent",
});

/**
 * A model has closed a reasoning tag that it never opened. One that really omits the opening tag renews this with every
 * reply, and for one that only mentioned the tag it expires.
 */
export const omitsOpeningTagKey = declareKind({
  pattern: "omits-opening-tag:{model}",
  shape: "record",
  owner: "bot",
  lifetime: { ttlMs: 7 * DAY_MS },
});

/** What one catalog says a model costs. `address` is a digest of the catalog's. */
export const pricesKey = declareKind({
  pattern: "prices:{catalog}:{address}:{name}:{modelId}",
  shape: "record",
  owner: "bot",
  lifetime: { ttlMs: 30 * DAY_MS },
});
