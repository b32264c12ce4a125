import { useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/base/errors.js";
import type { SessionRow } from "../../src/server/api/client.js";
import { useEvent, useGateway } from "../gateway.js";

/** `null` clears the override. */
type Change = { name: string; value: string | null };

export type Overrides = ReturnType<typeof useOverrides>;

/** Keeps a session up to date, and stores changes to its settings one by one, in the order they were made. */
export function useOverrides(loaded: SessionRow) {
  const { client } = useGateway();
  const { key } = loaded;
  const [heard, setHeard] = useState({ since: loaded, session: loaded });
  const [pending, setPending] = useState<Change[]>([]);
  const [error, setError] = useState<string>();
  const queue = useRef({ last: Promise.resolve(), failures: 0 }).current;

  const hear = (session: SessionRow) => setHeard({ since: loaded, session });
  const session = heard.since === loaded ? heard.session : loaded;
  useEvent("sessions.changed", (event) => event.session.key === key && hear(event.session));

  async function store(change: Change): Promise<void> {
    try {
      hear((await client.call("sessions.patch", { key, overrides: { [change.name]: change.value } })).session);
    } catch (cause) {
      queue.failures += 1;
      setError(messageOf(cause));
    }
    setPending((all) => all.filter((each) => each !== change));
  }

  return {
    session,
    error,
    isPending: pending.length > 0,

    /** What a picker shows: the latest choice while it is on its way, and then what is stored. */
    chosen(name: string): string | null {
      const change = pending.findLast((each) => each.name === name);
      return change ? change.value : (session.overrides[name] ?? null);
    },

    change(change: Change): void {
      setError(undefined);
      setPending((all) => [...all, change]);
      queue.last = queue.last.then(() => store(change));
    },

    /** Waits for every change, those made meanwhile included, and says whether all were stored. */
    async settle(): Promise<boolean> {
      const { failures } = queue;
      setError(undefined);
      for (let awaited: unknown; awaited !== queue.last; await awaited) awaited = queue.last;
      return queue.failures === failures;
    },
  };
}
