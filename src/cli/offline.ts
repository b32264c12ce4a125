import { openServices, type ServiceOptions } from "../app/services.js";
import type { Loaded } from "../app/setup/load.js";
import { partsOf, type Services } from "../chat/services.js";
import { toAccount } from "../core/channel/account.js";
import { OPERATIONS } from "../server/admin/operations.js";
import { type Call, dispatch } from "../server/api/dispatch.js";
import type { AdminMethod, Params, Result } from "../server/api/protocol.js";
import { THE_OWNER } from "../server/api/tokens.js";
import { unlessLost } from "../storage/open.js";
import { adminLogging, type CommonFlags, load } from "./context.js";

export type Operate = <M extends AdminMethod>(method: M, params: Params<M>) => Promise<Result<M>>;

/** Runs operations on the store of a bot that is not running, or that serves no gateway. */
export async function operateOffline<T>(flags: CommonFlags, work: (call: Operate) => Promise<T>): Promise<T> {
  return withServices(await load(flags), { exclusive: false }, (services) =>
    work((method, params) => operateOn(services, method, params)),
  );
}

/** Opens the bot's data, with no channel connected and no schedule running. */
export async function withServices<T>(
  loaded: Loaded,
  options: Pick<ServiceOptions, "exclusive" | "ownQueue">,
  work: (services: Services) => Promise<T>,
): Promise<T> {
  const { setup, channels } = loaded;
  const accounts = channels.map(toAccount);
  const opened = await openServices(setup, { ...options, ...adminLogging(loaded), accounts });
  try {
    return await unlessLost(opened, work(opened.services));
  } finally {
    await opened.close();
  }
}

export function operateOn<M extends AdminMethod>(
  services: Services,
  method: M,
  params: Params<M>,
  signal: AbortSignal = new AbortController().signal,
): Promise<Result<M>> {
  return dispatch<AdminMethod, M, Call>(
    OPERATIONS,
    { parts: partsOf(services), caller: THE_OWNER, signal },
    method,
    params,
  );
}
