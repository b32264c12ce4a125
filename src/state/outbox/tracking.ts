import type { Change, Store } from "../../storage/backend.js";
import { unsentOfRunKey } from "./keys.js";

// A run ends when its answer is in the outbox. What becomes of the answer there is noted in the commits that move it on.

/** Ties a message to the scheduled run that wrote it. */
export interface Tracking {
  run: string;
  /** Tells it from the run's other messages. */
  part: string;
}

export type Fate = { kind: "sent" | "sending" } | { kind: "undelivered"; reason: string };

export function noteFate({ tracking }: { tracking?: Tracking }, fate: Fate): Change[] {
  if (!tracking) return [];
  const fields = { [tracking.part]: fate.kind === "sent" ? null : JSON.stringify(fate) };
  return [{ op: "set", record: unsentOfRunKey(tracking), fields, ttlMs: unsentOfRunKey.lifetime.ttlMs }];
}

/** That of the run's message which has fared worst. */
export async function fateOf(store: Store, run: string): Promise<Fate> {
  const unsent = Object.values(await store.get(unsentOfRunKey({ run }))).map((each): Fate => JSON.parse(each));
  return unsent.find(({ kind }) => kind === "undelivered") ?? unsent[0] ?? { kind: "sent" };
}
