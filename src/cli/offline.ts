import { OPERATIONS } from "../admin/operations.js";
import { openBackend, unlessLost } from "../backend/open.js";
import { toAccount } from "../channel/account.js";
import type { BotEvent } from "../events.js";
import { type Call, dispatch } from "../gateway/dispatch.js";
import type { AdminMethod, Params, Result } from "../gateway/protocol.js";
import { THE_OWNER } from "../gateway/tokens.js";
import { assembleParts, type Parts } from "../parts.js";
import type { Loaded } from "../setup/load.js";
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
