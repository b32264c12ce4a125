import { assembleParts, type Parts } from "../app/parts.js";
import type { Loaded } from "../app/setup/load.js";
import { toAccount } from "../core/channel/account.js";
import { OPERATIONS } from "../server/admin/operations.js";
import { type Call, dispatch } from "../server/api/dispatch.js";
import type { AdminMethod, Params, Result } from "../server/api/protocol.js";
import { THE_OWNER } from "../server/api/tokens.js";
import type { BotEvent } from "../state/events.js";
import { openBackend, unlessLost } from "../storage/open.js";
import { adminLogging, type CommonFlags, load } from "./context.js";

/** Runs one operation on the store of a bot that is not running, or that serves no gateway. */
export async function operateOffline<M extends AdminMethod>(
  flags: CommonFlags,
  method: M,
  params: Params<M>,
): Promise<Result<M>> {
  return withParts(await load(flags), { exclusive: false }, (parts) => operateOn(parts, method, params));
}

/** Opens the bot's data, with no channel connected and no schedule running. */
export async function withParts<T>(
  loaded: Loaded,
  { exclusive }: { exclusive: boolean },
  work: (parts: Parts) => Promise<T>,
): Promise<T> {
  const { setup, channels } = loaded;
  const logging = adminLogging(loaded);
  const opened = await openBackend<BotEvent>(setup, { log: logging.log, exclusive });
  const { close, contents: _, continuity, ...backend } = opened;
  try {
    const parts = assembleParts(setup, backend, { ...logging, accounts: channels.map(toAccount) });
    return await unlessLost({ continuity }, work(parts));
  } finally {
    await close();
  }
}

export function operateOn<M extends AdminMethod>(
  parts: Parts,
  method: M,
  params: Params<M>,
  signal: AbortSignal = new AbortController().signal,
): Promise<Result<M>> {
  return dispatch<AdminMethod, M, Call>(OPERATIONS, { parts, caller: THE_OWNER, signal }, method, params);
}
