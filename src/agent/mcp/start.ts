import type { Parts } from "../../app/parts.js";
import type { Role } from "../../app/running.js";

/** Loads the MCP client only if a server is configured. */
export async function startMcp(parts: Parts, role: Role, options: { isCommand: boolean }) {
  if (Object.keys(parts.config.mcp.servers).length === 0) return undefined;
  return (await import("./servers.js")).startMcpServers(parts, role, options);
}
