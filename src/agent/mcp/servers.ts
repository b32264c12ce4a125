import { createHash } from "node:crypto";
import { z } from "zod";
import { type Logger, logFault } from "../../base/logging/logger.js";
import type { Secrets } from "../../base/logging/secrets.js";
import { SECOND_MS, waitAtMost } from "../../base/time.js";
import type { Env } from "../../core/config/environment.js";
import type { Registry } from "../../core/plugin/registry.js";
import { defineTool, type Tool } from "../../core/tool/tool.js";
import { readMcpTools, saveMcpTools } from "../../state/caches/caches.js";
import type { Store } from "../../storage/backend.js";
import type { McpSettings, ServerSettings } from "./config.js";
import { readResult } from "./results.js";
import { McpServer } from "./server.js";
import { type RemoteSpec, toSpecs } from "./specs.js";

const FIRST_LISTING_WAIT_MS = 5 * SECOND_MS;

export interface McpServices {
  store: Store;
  registry: Registry;
  env: Env;
  log: Logger;
  secrets: Secrets;
}

export interface McpOptions {
  /** False in a process that runs no turns. */
  connects: boolean;
  /** For a command such as `natter agent`, whose one turn would be over before a new server had listed its tools. */
  waitsForTools: boolean;
}

export interface McpServers {
  stop(): Promise<unknown>;
}

/**
 * Offers each server's tools as it last listed them, and connects in the background. So a restart or an outage neither
 * changes the prompt nor delays a turn.
 */
export async function startMcpServers(
  services: McpServices,
  mcp: McpSettings,
  { connects, waitsForTools }: McpOptions,
): Promise<McpServers> {
  const entries = Object.entries(mcp.servers);
  const servers = await Promise.all(entries.map(([name, settings]) => prepare(services, name, settings)));
  const firstListings = servers.map(({ server, isKnown }) => {
    const started = connects && server.start();
    return isKnown || started;
  });

  if (waitsForTools) await waitAtMost(FIRST_LISTING_WAIT_MS, Promise.all(firstListings));

  return { stop: () => Promise.all(servers.map(({ server }) => server.stop())) };
}

async function prepare({ store, registry, env, log, secrets }: McpServices, name: string, settings: ServerSettings) {
  const { command, args, url } = settings;
  const source = createHash("sha256").update(JSON.stringify({ command, args, url })).digest("hex");
  let known = await readMcpTools(store, name, source);

  const offer = (specs: RemoteSpec[]) =>
    registry.remoteTools.set(
      name,
      specs.map((spec) => toTool(spec, server, settings)),
    );

  const server: McpServer = new McpServer(name, settings, {
    env,
    log,
    vault: { store, secrets },
    onTools(listed) {
      const specs = toSpecs(name, listed);
      if (JSON.stringify(specs) === known) return;
      known = JSON.stringify(specs);
      offer(specs);
      log.info(`The MCP server ${name} has ${specs.length} tools.`);
      saveMcpTools(store, name, { source, specs: known }).catch((error) =>
        logFault(log, error, "storing an MCP server's tools"),
      );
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
