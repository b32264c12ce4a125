import { Queue as BullQueue, Worker as BullWorker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "../../logging/logger.js";
import type { Queue } from "../backend.js";

const NAME = "sessions";
// A shorter lock makes turns overlap when a connection drops. With these, a dead worker's sessions resume in about 10 s.
const LOCK_MS = 10_000;
const STALL_CHECK_MS = 2000;

export interface RedisQueue extends Queue {
  /** Lets go of Redis at once, whether or not it is reachable. */
  disconnect(): void;
}

/** A job only names a session. What to do is in the session's inbox, so a lost or repeated job does no harm. */
export function bullQueue(connection: Redis, keyPrefix: string, log: Logger): RedisQueue {
  const options = { connection, prefix: `${keyPrefix}:queue` };
  // Outages are reported once, by the connection.
  const note = (error: Error) => log.debug(`Queue: ${error.message}`);
  const queue = new BullQueue<string>(NAME, options).on("error", note);
  const workers: BullWorker<string>[] = [];

  return {
    async wake(session) {
      // Without keepLastIfActive, a message that arrives just as its session's drain ends would be stranded.
      const deduplication = { id: session, keepLastIfActive: true };
      await queue.add("drain", session, { deduplication, removeOnComplete: true, removeOnFail: true });
    },

    work(drain, concurrency) {
      const worker = new BullWorker<string>(NAME, (job) => drain(job.data), {
        ...options,
        concurrency,
        lockDuration: LOCK_MS,
        stalledInterval: STALL_CHECK_MS,
        // The drain counts crashes per message; BullMQ's limit would strand the whole session.
        maxStalledCount: Number.MAX_SAFE_INTEGER,
      }).on("error", note);
      workers.push(worker);
      return { close: () => worker.close() };
    },

    disconnect() {
      for (const worker of workers) worker.close(true).catch(note);
      queue.close().catch(note);
    },
  };
}
