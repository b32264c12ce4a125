import type { McpSettings } from "./config.js";
import type { McpOptions, McpServices } from "./servers.js";

/** Loads the MCP client only if a server is configured. */
export async function startMcp(services: McpServices, settings: McpSettings, options: McpOptions) {
  if (Object.keys(settings.servers).length === 0) return undefined;
  return (await import("./servers.js")).startMcpServers(services, settings, options);
}
