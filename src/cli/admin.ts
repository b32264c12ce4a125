import { WebSocket } from "ws";
import { SECOND_MS } from "../base/time.js";
import { locateBot } from "../core/config/locate.js";
import { type ClientOptions, GatewayClient } from "../server/api/client.js";
import type { AdminMethod, Params, Result } from "../server/api/protocol.js";
import { readWhereabouts } from "../server/gateway-files.js";
import type { CommonFlags } from "./context.js";
import { isAlive } from "./health.js";
import type { Operate } from "./offline.js";

// Loading the configuration takes several times as long as asking a running bot, so it waits until there is none.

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

export async function stateDirOf({ config: file, stateDir }: CommonFlags): Promise<string> {
  return (await locateBot({ file, stateDir, cwd: process.cwd(), env: process.env })).stateDir;
}

/** Runs operations on the running bot, or on its store if none is running. */
export async function operating<T>(flags: CommonFlags, work: (call: Operate) => Promise<T>): Promise<T> {
  const client = await joinRunningBot(await stateDirOf(flags));
  if (client) return work((method, params) => client.call(method, params)).finally(() => client.close());
  return (await import("./offline.js")).operateOffline(flags, work);
}

export function operate<M extends AdminMethod>(flags: CommonFlags, method: M, params: Params<M>): Promise<Result<M>> {
  return operating(flags, (call) => call(method, params));
}

/** Aborts at the first SIGTERM or Ctrl-C from now on. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stopping.abort());
  return stopping.signal;
}
