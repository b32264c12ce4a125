import { existsSync } from "node:fs";
import { NatterError } from "../errors.js";
import type { Logger } from "../logging/logger.js";
import type { Setup } from "../parts.js";
import type { Backend } from "./backend.js";
import { databaseFile } from "./embedded/files.js";
import { claimFormat, storedFormat } from "./format.js";

export interface OpenOptions {
  log: Logger;
  /** Whether this process runs the bot, and does not just look after its data. */
  exclusive: boolean;
  /** Starts on an empty Redis even though the state directory holds a database. */
  fresh?: boolean;
}

/** The one place that chooses a backend. Only the chosen one's libraries are loaded. */
export async function openBackend<Event>(
  { config, stateDir }: Pick<Setup, "config" | "stateDir">,
  { log, exclusive, fresh }: OpenOptions,
): Promise<Backend<Event>> {
  const { redisUrl: url, prefix } = config.queue;
  const backend: Backend<Event> = url
    ? await (await import("./redis/index.js")).openRedis({ url, prefix, log })
    : (await import("./embedded/index.js")).openEmbedded({ stateDir, log, exclusive });

  try {
    if (url && !fresh && existsSync(databaseFile(stateDir)) && (await storedFormat(backend.store)) === undefined) {
      throw new NatterError(
        `Redis is empty, but ${stateDir} holds conversations that the bot would no longer see. ` +
          "Unset REDIS_URL to go on with them, or start once with --fresh to leave them behind.",
        { code: "state_left_behind" },
      );
    }
    await claimFormat(backend.store);
    return backend;
  } catch (error) {
    await backend.close();
    throw error;
  }
}
