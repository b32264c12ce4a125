import type { Use } from "../backend/contents.js";
import { type BackendKind, hasDatabase, openUnchecked } from "../backend/open.js";
import type { Logger } from "../logging/logger.js";
import type { Setup } from "../parts.js";
import { nothingIn, requireSource, type Storage } from "./stores.js";

/** A bot's configuration, and where to report an outage that a command is waiting out. */
export interface Place {
  setup: Setup;
  log: Logger;
}

type Work<T> = (storage: Storage, name: string) => Promise<T>;

const nameOf = ({ stateDir }: Setup, kind: BackendKind) => (kind === "redis" ? "Redis" : `The database in ${stateDir}`);

export async function withStorage<T>({ setup, log }: Place, kind: BackendKind, use: Use, work: Work<T>): Promise<T> {
  const backend = await openUnchecked(setup, { kind, log, use });
  return work(backend, nameOf(setup, kind)).finally(() => backend.close());
}

/** As `withStorage`, for a store to copy from. It must be whole, and looking for it creates nothing. */
export async function withSource<T>(place: Place, kind: BackendKind, use: Use, work: Work<T>): Promise<T> {
  if (kind === "sqlite" && !hasDatabase(place.setup)) throw nothingIn(place.setup.stateDir);
  return withStorage(place, kind, use, async (source, name) => {
    await requireSource(source, name);
    return work(source, name);
  });
}
