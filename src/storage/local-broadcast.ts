import type { Broadcast } from "./backend.js";

/** A broadcast that reaches this process only. */
export function localBroadcast<Event>(): Broadcast<Event> {
  const listeners: ((event: Event) => void)[] = [];
  return {
    subscribe: (listener) => void listeners.push(listener),
    publish(event) {
      for (const listener of listeners) listener(event);
    },
  };
}
