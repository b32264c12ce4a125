import { existsSync } from "node:fs";
import { NatterError } from "../errors.js";
import type { Logger } from "../logging/logger.js";
import type { Setup } from "../parts.js";
import type { OpenedBackend, Use } from "./contents.js";
import { databaseFile } from "./embedded/files.js";
import { claimFormat, readMeta } from "./format.js";

export { embeddedFiles } from "./embedded/files.js";

export type BackendKind = "sqlite" | "redis";

type Place = Pick<Setup, "config" | "stateDir">;

export interface OpenOptions {
  log: Logger;
  /** Whether this process runs the bot, and does not just look after its data. */
  exclusive: boolean;
  /** Starts on an empty Redis even though the state directory holds a database. */
  fresh?: boolean;
}

export const configuredKind = ({ config }: Place): BackendKind => (config.queue.redisUrl ? "redis" : "sqlite");

export const hasDatabase = ({ stateDir }: Place) => existsSync(databaseFile(stateDir));

/** Opens the configured backend, if its data is fit to use. */
export async function openBackend<Event>(
  place: Place,
  { log, exclusive, fresh }: OpenOptions,
): Promise<OpenedBackend<Event>> {
  const kind = configuredKind(place);
  const backend = await openUnchecked<Event>(place, { kind, log, use: exclusive ? "run" : "inspect" });

  try {
    const meta = await readMeta(backend.store);
    if (kind === "redis" && meta.format === undefined && !fresh && hasDatabase(place)) {
      throw new NatterError(
        `Redis is empty, but ${place.stateDir} holds conversations that the bot would no longer see. ` +
          "Run `natter migrate` to copy them over, or start once with --fresh to leave them behind.",
        { code: "state_left_behind" },
      );
    }
    await claimFormat(backend.store, meta);
    return backend;
  } catch (error) {
    await backend.close();
    throw error;
  }
}

/** The one place that chooses a backend. Only the chosen one's libraries are loaded. */
export async function openUnchecked<Event>(
  { config, stateDir }: Place,
  { kind, log, use }: { kind: BackendKind; log: Logger; use: Use },
): Promise<OpenedBackend<Event>> {
  if (kind === "sqlite") {
    return (await import("./embedded/index.js")).openEmbedded({ stateDir, log, exclusive: use !== "inspect" });
  }
  const { redisUrl: url, prefix } = config.queue;
  if (!url) throw new NatterError("No Redis is configured. Set REDIS_URL or queue.redisUrl.", { code: "needs_redis" });
  return (await import("./redis/index.js")).openRedis({ url, prefix, log, use });
}
