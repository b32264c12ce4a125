import { isNativeError } from "node:util/types";
import { createContext, Script } from "node:vm";
import { withTimeLimit } from "./abort.js";
import { lazily } from "./lazily.js";
import { Semaphore } from "./semaphore.js";
import { runThread } from "./thread.js";
import { SECOND_MS } from "./time.js";

const ON_MAIN_THREAD_MS = 50;
const IN_QUICK_THREAD_MS = 2 * SECOND_MS;

// Endless work soon moves to a queue of its own, where it holds up neither honest work nor the reading of files.
const quickThreads = new Semaphore(2);
const slowThreads = new Semaphore(1);

class TimedOut extends Error {}

const box = lazily(() => ({ script: new Script("work()"), context: createContext({}) }));

interface Thread {
  /** An import of package.json. It does the same work on `workerData`, and posts the result as JSON. */
  entry: string;
  workerData: unknown;
  /** Leaves out the wait for a free thread, so that a crowd cannot make honest work fail. */
  limitMs: number;
  signal: AbortSignal;
}

/**
 * Runs work that is nearly always quick, but that crafted input can make endless. The work gets 50 ms on the main
 * thread, and is then restarted in a worker thread. It may be interrupted anywhere, so it must have no side effects.
 */
export async function runOrOffload<Result>(work: () => Result, thread: Thread): Promise<Result> {
  const { script, context } = box();
  try {
    context.work = work;
    return script.runInContext(context, { timeout: ON_MAIN_THREAD_MS });
  } catch (error) {
    // The error belongs to the other context, so `instanceof` would not know it.
    if (!(isNativeError(error) && "code" in error && error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT")) throw error;
  } finally {
    context.work = undefined;
  }

  return quickThreads
    .run(1, thread.signal, () => inThread<Result>({ ...thread, limitMs: IN_QUICK_THREAD_MS }))
    .catch((error) => {
      if (!(error instanceof TimedOut)) throw error;
      return slowThreads.run(1, thread.signal, () => inThread<Result>(thread));
    });
}

function inThread<Result>({ entry, workerData, limitMs, signal: parent }: Thread): Promise<Result> {
  const reason = () => new TimedOut(`It timed out after ${limitMs / SECOND_MS} s.`);
  return withTimeLimit({ limitMs, parent, reason }, async (signal) => {
    try {
      return JSON.parse(await runThread(entry, workerData, signal));
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    }
  });
}
