import type { Setup } from "../../app/services.js";
import { messageOf, NatterError } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { type BackendKind, hasDatabase, openUnchecked, type UncheckedOptions } from "../../storage/open.js";
import { nothingIn, requireSource, type Storage } from "./stores.js";

/** A bot's configuration, and where to report an outage that a command is waiting out. */
export interface TransferContext {
  setup: Setup;
  log: Logger;
}

type Work<T> = (storage: Storage) => Promise<T>;

async function withStorage<T>(
  { setup, log }: TransferContext,
  options: Omit<UncheckedOptions, "log">,
  work: Work<T>,
): Promise<T> {
  const { kind } = options;
  const { stateDir } = setup;
  const name = kind === "redis" ? "Redis" : `The database in ${stateDir}`;
  const { store, contents, close } = await openUnchecked(setup, { ...options, log });
  try {
    return await work({ store, contents, kind, name, stateDir });
  } catch (cause) {
    if (!(cause instanceof Error) || cause.name !== "ReplyError") throw cause;
    throw new NatterError(`Redis refused a command (${messageOf(cause)}).`, { code: "redis_refuses", cause });
  } finally {
    await close();
  }
}

/** Opens a store to fill. It must be one that a bot would start on. */
export function withTarget<T>(context: TransferContext, kind: BackendKind, work: Work<T>): Promise<T> {
  return withStorage(context, { kind, use: "rewrite", mustBeDurable: true }, work);
}

/** Opens a store to copy from. It must be whole, and looking for it creates nothing. */
export async function withSource<T>(
  context: TransferContext,
  kind: BackendKind,
  use: "inspect" | "rewrite",
  work: Work<T>,
) {
  if (kind === "sqlite" && !hasDatabase(context.setup)) throw nothingIn(context.setup.stateDir);
  return withStorage(context, { kind, use }, async (source) => {
    await requireSource(source);
    return work(source);
  });
}
