import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../src/base/errors.js";
import type { ClientEvents, GatewayClient, Method, Params, Result, Scope } from "../src/server/api/client.js";

export interface Gateway {
  client: GatewayClient;
  user: string;
  may(scope: Scope): boolean;
}

export const GatewayContext = createContext<Gateway | undefined>(undefined);

export function useGateway(): Gateway {
  const gateway = useContext(GatewayContext);
  if (!gateway) throw new Error("A page was shown before signing in.");
  return gateway;
}

export function useEvent<E extends keyof ClientEvents>(event: E, listener: (payload: ClientEvents[E]) => void): void {
  const { client } = useGateway();
  // An ordinary effect waits for a frame, and would miss what came before it.
  useLayoutEffect(() => client.on(event, listener), [client, event, listener]);
}

export interface Loaded<Data> {
  /** The previous answer stays until the next has come. */
  data?: Data;
  error?: string;
  reload(): void;
}

/** Asks again when the parameters change and after a reconnect, and with `isLive` at every tick as well. */
export function useCall<M extends Method>(method: M, params: Params<M>, { isLive = false } = {}): Loaded<Result<M>> {
  const { client } = useGateway();
  const [answer, setAnswer] = useState<{ data?: Result<M>; error?: string }>({});
  const [round, setRound] = useState(0);
  const reload = () => setRound((count) => count + 1);
  const isWaiting = useRef(false);

  useEffect(() => {
    let isWanted = true;
    function take(next: typeof answer): void {
      if (!isWanted) return;
      isWaiting.current = false;
      setAnswer(next);
    }
    isWaiting.current = true;
    client.call(method, params).then(
      (data) => take({ data }),
      (error) => take({ error: messageOf(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [client, method, JSON.stringify(params), round]);
  useEvent("connection", ({ state }) => state === "open" && reload());
  // An answer that takes longer than a tick would otherwise never be shown.
  useEvent("tick", () => isLive && !isWaiting.current && reload());

  return { ...answer, reload };
}

/** Something a person asks for, which takes a while and may be refused. */
export function useAction() {
  const [state, setState] = useState<{ isRunning?: boolean; error?: string }>({});
  async function run(action: () => Promise<unknown>): Promise<void> {
    setState({ isRunning: true });
    try {
      await action();
      setState({});
    } catch (error) {
      setState({ error: messageOf(error) });
    }
  }
  return { ...state, run };
}

/** `crypto.randomUUID` is missing on plain HTTP beyond localhost. */
export const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36) ?? "";
