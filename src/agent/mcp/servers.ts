import { createHash } from "node:crypto";
import { z } from "zod";
import type { Parts } from "../../app/parts.js";
import type { Role } from "../../app/running.js";
import { logFault } from "../../base/logging/logger.js";
import { SECOND_MS, waitAtMost } from "../../base/time.js";
import { defineTool, type Tool } from "../../core/tool/tool.js";
import { keyOf } from "../../storage/backend.js";
import type { ServerSettings } from "./config.js";
import { readResult } from "./results.js";
import { McpServer } from "./server.js";
import { type RemoteSpec, toSpecs } from "./specs.js";

const FIRST_LISTING_WAIT_MS = 5 * SECOND_MS;

export interface McpServers {
  stop(): Promise<unknown>;
}

/**
 * Offers each server's tools as it last listed them, and connects in the background. So a restart or an outage neither
 * changes the prompt nor delays a turn. A process that runs no turns connects to nothing.
 */
export async function startMcpServers(
  parts: Parts,
  role: Role,
  { isCommand }: { isCommand: boolean },
): Promise<McpServers> {
  const entries = Object.entries(parts.config.mcp.servers);
  const servers = await Promise.all(entries.map(([name, settings]) => prepare(parts, name, settings)));
  const firstListings = servers.map(({ server, isKnown }) => {
    const started = role !== "channels" && server.start();
    return isKnown || started;
  });

  // A command such as `natter agent` has one turn, and it would always be over before a new server had answered.
  if (isCommand) await waitAtMost(FIRST_LISTING_WAIT_MS, Promise.all(firstListings));

  return { stop: () => Promise.all(servers.map(({ server }) => server.stop())) };
}

async function prepare({ store, registry, env, log }: Parts, name: string, settings: ServerSettings) {
  const record = keyOf("mcp-tools", name);
  const { command, args, url } = settings;
  const source = createHash("sha256").update(JSON.stringify({ command, args, url })).digest("hex");
  const stored = await store.get(record);
  let known = stored.source === source ? stored.specs : undefined;

  const offer = (specs: RemoteSpec[]) =>
    registry.remoteTools.set(
      name,
      specs.map((spec) => toTool(spec, server, settings)),
    );

  const server: McpServer = new McpServer(name, settings, {
    env,
    log,
    onTools(listed) {
      const specs = toSpecs(name, listed);
      if (JSON.stringify(specs) === known) return;
      known = JSON.stringify(specs);
      offer(specs);
      log.info(`The MCP server ${name} has ${specs.length} tools.`);
      store
        .commit({ changes: [{ op: "set", record, fields: { source, specs: known } }] })
        .catch((error) => logFault(log, error, "storing an MCP server's tools"));
    },
  });

  offer(JSON.parse(known ?? "[]"));
  return { server, isKnown: known !== undefined };
}

function toTool({ remoteName, ...spec }: RemoteSpec, server: McpServer, settings: ServerSettings): Tool {
  return defineTool({
    ...spec,
    emoji: "🔌",
    // The server checks the rest against its own schema.
    input: z.record(z.string(), z.unknown()),
    ownerOnly: settings.access === "owners",
    timeoutMs: settings.timeoutSeconds * SECOND_MS,
    summarize: (input) => Object.values(input).find((value) => typeof value === "string") ?? "",
    run: async (input, context) => readResult(await server.call(remoteName, input, context.signal), context),
  });
}
