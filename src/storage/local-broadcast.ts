import type { Broadcast } from "./backend.js";

/** A broadcast that reaches this process only. */
export function localBroadcast<Event>(): Broadcast<Event> {
  const subscriptions = new Set<{ listener: (event: Event) => void }>();
  return {
    subscribe(listener) {
      const subscription = { listener };
      subscriptions.add(subscription);
      return () => void subscriptions.delete(subscription);
    },
    publish(event) {
      for (const { listener } of subscriptions) listener(event);
    },
  };
}
