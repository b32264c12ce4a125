import { WebSocket } from "ws";
import { openBackend } from "../backend/open.js";
import { toAccount } from "../channel/account.js";
import type { Loaded } from "../config/load.js";
import type { BotEvent } from "../events.js";
import { type ClientOptions, GatewayClient } from "../gateway/client.js";
import type { Call } from "../gateway/dispatch.js";
import { readWhereabouts } from "../gateway/files.js";
import type { AdminMethod, Params, Result } from "../gateway/protocol.js";
import { THE_OWNER } from "../gateway/tokens.js";
import { assembleParts, type Parts } from "../parts.js";
import { SECOND_MS } from "../runtime/time.js";
import { adminLogging, type CommonFlags, load } from "./context.js";
import { isAlive } from "./health.js";

const ANSWER_WITHIN_MS = 5 * SECOND_MS;

/** A client of the bot that is running on this state directory, if one is and it serves the gateway. */
export async function joinRunningBot(
  stateDir: string,
  { reconnect = false, language }: Pick<ClientOptions, "reconnect" | "language"> = {},
): Promise<GatewayClient | undefined> {
  const relocate = () => {
    const found = readWhereabouts(stateDir);
    // After a crash, whatever has the port now must not be sent the token.
    return found && isAlive(found.pid) ? found : undefined;
  };
  const found = relocate();
  if (!found) return undefined;

  const client = new GatewayClient({ ...found, WebSocket, reconnect, language, relocate });
  const deadline = setTimeout(() => client.close(), ANSWER_WITHIN_MS);
  const hello = await client.ready.catch(() => undefined);
  clearTimeout(deadline);
  return hello && client;
}

/** Runs one operation: on the running bot, or else on its store. */
export async function operate<M extends AdminMethod>(
  flags: CommonFlags,
  method: M,
  params: Params<M>,
): Promise<Result<M>> {
  const loaded = await load(flags);
  const client = await joinRunningBot(loaded.setup.stateDir);
  if (client) return client.call(method, params).finally(() => client.close());
  return withParts(loaded, { exclusive: false }, (parts) => operateOn(parts, method, params));
}

/** Opens the bot's data, with no channel connected and no schedule running. */
export async function withParts<T>(
  loaded: Loaded,
  { exclusive }: { exclusive: boolean },
  work: (parts: Parts) => Promise<T>,
): Promise<T> {
  const { setup, channels } = loaded;
  const logging = adminLogging(loaded);
  const { close, contents: _, ...backend } = await openBackend<BotEvent>(setup, { log: logging.log, exclusive });
  try {
    return await work(assembleParts(setup, backend, { ...logging, accounts: channels.map(toAccount) }));
  } finally {
    await close();
  }
}

export async function operateOn<M extends AdminMethod>(
  parts: Parts,
  method: M,
  params: Params<M>,
  signal: AbortSignal = new AbortController().signal,
): Promise<Result<M>> {
  const [{ OPERATIONS }, { dispatch }] = await Promise.all([
    import("../admin/operations.js"),
    import("../gateway/dispatch.js"),
  ]);
  return dispatch<AdminMethod, M, Call>(OPERATIONS, { parts, caller: THE_OWNER, signal }, method, params);
}
