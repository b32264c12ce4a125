import { existsSync } from "node:fs";
import { NatterError } from "../base/errors.js";
import type { Logger } from "../base/logging/logger.js";
import type { OpenedBackend, Use } from "./contents.js";
import { databaseFile } from "./embedded/files.js";
import { claimFormat, isOlderFormat, type Meta, readMeta, requireUsable } from "./format.js";
import {
  claimId,
  findStoreFault,
  keepCheckpoints,
  readStoreNote,
  type StoreNote,
  stagingFolder,
  storeNoteFile,
  writeStoreNote,
} from "./identity.js";

export { embeddedFiles } from "./embedded/files.js";

export type BackendKind = StoreNote["kind"];

/** Where the bot's data is: in Redis if one is configured, and otherwise in the state folder. */
interface StorageLocation {
  config: { queue: { redisUrl?: string; prefix: string; allowNoAppendOnly?: boolean } };
  stateDir: string;
}

export interface OpenOptions {
  log: Logger;
  /** Whether this process runs the bot, and does not just look after its data. */
  exclusive: boolean;
  /** Goes on with what the store holds, even if the state folder shows that the bot's data is elsewhere or lost. */
  fresh?: boolean;
  /** Refuses a Redis that a restart would empty, unless the configuration allows it. Defaults to `exclusive`. */
  mustBeDurable?: boolean;
  /** Brings data in an older format up to date. Without it, such data is opened as it is. */
  migrate?(backend: OpenedBackend<unknown>): Promise<void>;
}

export interface UncheckedOptions extends Pick<OpenOptions, "log" | "mustBeDurable"> {
  kind: BackendKind;
  use: Use;
}

export const configuredKind = ({ config }: StorageLocation): BackendKind =>
  config.queue.redisUrl ? "redis" : "sqlite";

export const hasDatabase = ({ stateDir }: StorageLocation) => existsSync(databaseFile(stateDir));

/** Whether the bot is to keep its data in SQLite, and has stored none yet. Opening its store would make a database. */
export const isUnused = (location: StorageLocation) =>
  configuredKind(location) === "sqlite" && !hasDatabase(location) && !existsSync(storeNoteFile(location.stateDir));

/** Opens the configured backend, if its data is fit to use and is what the bot left. */
export async function openBackend<Event>(
  location: StorageLocation,
  { log, exclusive, fresh, mustBeDurable = exclusive, migrate }: OpenOptions,
): Promise<OpenedBackend<Event>> {
  const { stateDir } = location;
  const kind = configuredKind(location);
  // The note is read before the store, so that another process cannot move it ahead of what is read there.
  const left = fresh ? undefined : await readStoreNote(stateDir);
  if (kind === "sqlite" && !hasDatabase(location)) requireSameStore(location, left, {});
  const backend = await openUnchecked<Event>(location, {
    kind,
    log,
    use: exclusive ? "run" : "inspect",
    mustBeDurable,
  });

  try {
    const meta = await readMeta(backend.store);
    requireUsable(meta);
    if (!fresh) requireSameStore(location, left, meta);
    if (exclusive && existsSync(stagingFolder(stateDir))) {
      const wasUndone = await (await import("./staging.js")).settleRestore(stateDir, backend);
      if (wasUndone) log.warn("`natter restore` was broken off, and has been undone. All is as it was before it.");
    }
    if (migrate && isOlderFormat(meta)) {
      const convert = () => migrate(backend);
      await (backend.withoutOlderBots ? backend.withoutOlderBots(convert) : convert());
    }
    if (!exclusive) return await claimFormat(backend.store, meta).then(() => backend);

    const [, id] = await Promise.all([claimFormat(backend.store, meta), claimId(backend.store, meta)]);
    const note = left?.id === id ? left : { kind, id, checkpoint: 0 };
    if (note !== left) await writeStoreNote(stateDir, note);
    return holdTo(note, backend, stateDir);
  } catch (error) {
    await backend.close();
    throw error;
  }
}

function requireSameStore(location: StorageLocation, left: StoreNote | undefined, meta: Meta): void {
  const kind = configuredKind(location);
  if (kind === "redis" && meta.format === undefined && left?.kind !== "redis" && hasDatabase(location)) {
    throw new NatterError(
      `Redis is empty, but ${location.stateDir} holds conversations that the bot would no longer see. ` +
        "Run `natter migrate` to copy them over, or start once with --fresh to leave them behind.",
      { code: "state_left_behind" },
    );
  }
  const fault = left && findStoreFault(left, kind, meta);
  if (fault) throw fault;
}

/** Keeps a backend to the data in the note, and the note up to date, until the backend is closed. */
function holdTo<Event>(note: StoreNote, backend: OpenedBackend<Event>, stateDir: string): OpenedBackend<Event> {
  const { store, continuity, close } = backend;
  if (!continuity) return backend;
  continuity.expect(note);
  const stop = keepCheckpoints(store, { stateDir, note, onSettled: (settled) => continuity.expect(settled) });
  return { ...backend, close: () => stop().then(close) };
}

/** Ends the wait for some work with an error if the store's data is lost, as the work would then never end. */
export function unlessLost<T>(
  { continuity }: Pick<OpenedBackend<unknown>, "continuity">,
  work: Promise<T>,
): Promise<T> {
  return continuity ? Promise.race([work, continuity.lost.then((fault) => Promise.reject(fault))]) : work;
}

/** Nothing else chooses a backend. Only the chosen one's libraries are loaded. */
export async function openUnchecked<Event>(
  { config, stateDir }: StorageLocation,
  { kind, log, use, mustBeDurable = false }: UncheckedOptions,
): Promise<OpenedBackend<Event>> {
  if (kind === "sqlite") {
    return (await import("./embedded/index.js")).openEmbedded({ stateDir, log, exclusive: use !== "inspect" });
  }
  const { redisUrl: url, prefix, allowNoAppendOnly } = config.queue;
  if (!url) throw new NatterError("No Redis is configured. Set REDIS_URL or queue.redisUrl.", { code: "needs_redis" });
  const needsAppendOnly = mustBeDurable && !allowNoAppendOnly;
  return (await import("./redis/index.js")).openRedis({ url, prefix, log, use, needsAppendOnly });
}
