import { declareKind } from "../kinds.js";

/** The OAuth tokens for an MCP server. They are secrets, so a backup leaves them out. */
export const mcpLoginKey = declareKind({
  pattern: "mcp-login:{server}",
  shape: "record",
  owner: "bot",
  lifetime: "permanent",
});
