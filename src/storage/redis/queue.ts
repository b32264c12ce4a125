import { Queue as BullQueue, Worker as BullWorker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "../../base/logging/logger.js";
import { pause } from "../../base/time.js";
import { type Queue, RING_AGAIN_MS, RINGS_AT_ONCE, type Worker } from "../backend.js";
import type { RedisClock } from "./clock.js";
import { ASK_AGAIN_MS, type Refusals } from "./refusals.js";

const SESSIONS = "sessions";
const SCHEDULES = "schedules";
const FORGET = { removeOnComplete: true, removeOnFail: true };
const PAGE = 200;
// A lock outlasts a dropped connection by its length less the time since it was renewed, after which turns overlap.
// With these that is at least 6 s, and a dead worker's sessions resume within 8 s.
const LOCK_MS = 7000;
const RENEW_LOCK_MS = 1000;
const STALL_CHECK_MS = 1000;

export interface RedisQueue extends Queue {
  /** Lets go of Redis at once, whether or not it is reachable. */
  disconnect(): void;
}

/** A job only names a session. What to do is in the session's inbox, so a lost or repeated job does no harm. */
export function bullQueue(
  connection: Redis,
  keyPrefix: string,
  { log, refusals, clock }: { log: Logger; refusals: Refusals; clock: RedisClock },
): RedisQueue {
  const options = { connection, prefix: `${keyPrefix}:queue` };
  // Outages are reported once, by the connection.
  const note = (error: Error) => log.debug(`Queue: ${error.message}`);
  const queue = new BullQueue<string>(SESSIONS, options).on("error", note);
  const schedules = new BullQueue<string>(SCHEDULES, options).on("error", note);
  const workers: BullWorker<string>[] = [];

  function work(name: string, handle: (key: string) => Promise<void>, concurrency: number): Worker {
    const worker = new BullWorker<string>(name, (job) => handle(job.data), {
      ...options,
      concurrency,
      lockDuration: LOCK_MS,
      lockRenewTime: RENEW_LOCK_MS,
      stalledInterval: STALL_CHECK_MS,
      // The drain counts crashes per message; BullMQ's limit would strand the whole session.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
    });
    worker.on("error", (error) => (error.name === "ReplyError" ? rest(worker, error).catch(note) : note(error)));
    workers.push(worker);
    return { close: () => worker.close() };
  }

  /** Left alone, a worker that is refused a job asks again at once, thousands of times a second. Running jobs go on. */
  async function rest(worker: BullWorker<string>, refusal: Error): Promise<void> {
    refusals.report(refusal);
    if (worker.isPaused()) return;
    await worker.pause(true);
    await pause(ASK_AGAIN_MS);
    await worker.resume();
  }

  return {
    async wake(session) {
      // Without keepLastIfActive, a message that arrives just as its session's drain ends would be stranded.
      const deduplication = { id: session, keepLastIfActive: true };
      await refusals.outlast(() => queue.add("drain", session, { deduplication, ...FORGET }));
    },

    work: (drain, concurrency) => work(SESSIONS, drain, concurrency),

    // Each is a job scheduler that starts at the due time. BullMQ's own cron is not used, so that both backends
    // agree on when a schedule is due. BullMQ goes by this machine's wall clock, so times are translated.
    alarms: {
      set: (id, atMs) =>
        refusals.outlast(async () => {
          // An upsert alone would keep the old time.
          await schedules.removeJobScheduler(id);
          const startDate = atMs + clock.wallLeadMs();
          await schedules.upsertJobScheduler(id, { startDate, every: RING_AGAIN_MS }, { data: id, opts: FORGET });
        }),
      clear: async (id) => void (await refusals.outlast(() => schedules.removeJobScheduler(id))),
      async list() {
        const alarms = new Map<string, number>();
        for (let from = 0; ; from += PAGE) {
          const page = await refusals.outlast(() => schedules.getJobSchedulers(from, from + PAGE - 1, true));
          if (page.length === 0) return alarms;
          for (const { key, next } of page) alarms.set(key, (next ?? 0) - clock.wallLeadMs());
        }
      },
      work: (ring) => work(SCHEDULES, ring, RINGS_AT_ONCE),
    },

    disconnect() {
      for (const worker of workers) worker.close(true).catch(note);
      for (const each of [queue, schedules]) each.close().catch(note);
    },
  };
}
