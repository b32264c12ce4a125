import type { Redis } from "ioredis";
import { SECOND_MS } from "../../base/time.js";

const SYNC_EVERY_MS = 5 * SECOND_MS;
const LEAD_NOISE_MS = 20;
const LEAD_STEP_MS = 250;

/**
 * The Redis server's time, kept as an offset from this process's monotonic clock. Reading it costs no round trip, and
 * it is the same in every process, however their own clocks are set.
 */
export class RedisClock {
  readonly #redis: Pick<Redis, "time" | "status">;
  #offsetMs = Date.now() - performance.now();
  #timer: NodeJS.Timeout | undefined;

  constructor(redis: Pick<Redis, "time" | "status">) {
    this.#redis = redis;
  }

  now(): number {
    return Math.floor(performance.now() + this.#offsetMs);
  }

  /** How far this machine's wall clock is ahead. It is rounded up, so that a small error does not make it waver. */
  wallLeadMs(): number {
    return Math.ceil((Date.now() - this.now() - LEAD_NOISE_MS) / LEAD_STEP_MS) * LEAD_STEP_MS;
  }

  /** Resolves once the clock is right, and keeps it so until `stop`. */
  async start(): Promise<void> {
    await this.#sync();
    // The connection reports outages. The clock runs on through them.
    const resync = () => this.#redis.status === "ready" && this.#sync().catch(() => {});
    this.#timer = setInterval(resync, SYNC_EVERY_MS).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /**
   * The server read its clock at some time between the question and the answer. The offset moves only as far as that
   * proves it wrong, so a slow answer does no harm.
   */
  async #sync(): Promise<void> {
    const askedAtMs = performance.now();
    const [seconds, microseconds] = await this.#redis.time();
    const serverMs = Number(seconds) * SECOND_MS + Number(microseconds) / 1000;
    this.#offsetMs = Math.min(Math.max(this.#offsetMs, serverMs - performance.now()), serverMs - askedAtMs);
  }
}
