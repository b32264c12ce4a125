import type { Redis } from "ioredis";
import type { NatterError } from "../../base/errors.js";
import { META } from "../format.js";
import { findStoreFault, type StoreNote } from "../identity.js";
import type { Refusals } from "./refusals.js";

/**
 * Holds a process to the data that it started on, as Redis may come back from a restart with other data or none.
 *
 * - The commit script itself refuses to write to other data, as the client resends commands before anything can be checked.
 * - No answer from a new connection is handed on until that connection has been checked.
 * - Once the data is lost, every call waits for good, as in an outage, so nothing is acknowledged or given up.
 */
export class Continuity {
  readonly lost: Promise<NatterError>;
  readonly #redis: Redis;
  readonly #refusals: Refusals;
  readonly #meta: string;
  #expected: StoreNote | undefined;
  #checking: Promise<void> | undefined;
  #onLost: (fault: NatterError) => void = () => {};

  constructor(redis: Redis, prefix: string, refusals: Refusals) {
    this.#redis = redis;
    this.#refusals = refusals;
    this.#meta = `${prefix}:record:${META}`;
    this.lost = new Promise((resolve) => {
      this.#onLost = resolve;
    });
    // The question waits in the client's queue for the next connection.
    redis.on("close", () => this.check().catch(() => {}));
  }

  expect(note: StoreNote): void {
    this.#expected = note;
  }

  /** For the commit script. */
  get guards(): string[][] {
    return this.#expected ? [["SAME-STORE", this.#meta, this.#expected.id, String(this.#expected.checkpoint)]] : [];
  }

  /** The check that answers must wait for, if one is under way. */
  get checking(): Promise<void> | undefined {
    return this.#checking;
  }

  /** Resolves if Redis holds the expected data, and never if it does not. */
  check(): Promise<void> {
    this.#checking ??= this.#compare().finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async #compare(): Promise<void> {
    const expected = this.#expected;
    if (!expected) return;
    // A restore excuses a new id at a start, but not under a process that holds things from the old data.
    const { replaces: _, ...meta } = await this.#refusals.outlast(() => this.#redis.hgetall(this.#meta));
    const fault = findStoreFault(expected, "redis", meta);
    if (!fault) return;
    this.#onLost(fault);
    await new Promise(() => {});
  }
}
