import { readdirSync, readFileSync, statfsSync, statSync } from "node:fs";
import { inSlices, type Steps } from "../../../base/slices.js";
import { pause } from "../../../base/time.js";
import { bytesTakenBy, surveySpace } from "../../space/survey.js";
import { TEMPORARY_FOLDERS } from "./bubblewrap.js";
import type { SandboxConfig } from "./config.js";
import type { Baseline } from "./leftovers.js";
import type { View } from "./view.js";

// The kernel bounds each process and each file. Only a cgroup or a disk quota could bound their sums, and those take
// privileges, so the sums are measured from outside. The kernel also lets root start any number of processes.

const INTERVAL_MS = 25;
/** What the kernel keeps for a file in memory, besides its content. */
const INODE_BYTES = 1024;
const MEMORY_LINES = /^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+) kB$/gm;

interface Watched {
  /** The host's id of the sandbox's first process. */
  pid: number;
  limits: SandboxConfig;
  view: View;
  before: Baseline;
  /** Throws if the space's lock has been lost. */
  confirmLock(): void;
}

/** Throws if this system does not let Natter look into a sandbox, as every measure would then be zero. */
export function requireVisible(pid: number): void {
  statSync(`/proc/${pid}/root/proc/1/status`);
}

/** Resolves with why the command must be stopped, or with nothing once the signal aborts. */
export function watchLimits(watched: Watched, signal: AbortSignal): Promise<string | undefined> {
  // These go on apart, as a large workspace takes long to measure.
  const checks = [() => inSlices(checkProcesses(watched)), () => checkDisk(watched)];
  return Promise.race(
    checks.map(async (check) => {
      for (;;) {
        await pause(INTERVAL_MS, signal);
        if (signal.aborted) return undefined;
        const breach = await check();
        if (breach) return breach;
      }
    }),
  );
}

function* checkProcesses({ pid, limits, confirmLock }: Watched): Steps<string | undefined> {
  confirmLock();
  let [tasks, bytes] = [0, 0];
  for (const folder of TEMPORARY_FOLDERS) {
    const usage = unlessGone(() => statfsSync(`/proc/${pid}/root${folder}`));
    if (usage) bytes += (usage.blocks - usage.bfree) * usage.bsize + (usage.files - usage.ffree) * INODE_BYTES;
  }

  for (const { thread, threads } of processesIn(pid)) {
    tasks += threads;
    if (tasks > limits.maxProcesses) return `it had more than ${limits.maxProcesses} processes`;
    const status = unlessGone(() => readFileSync(`${thread}/status`, "latin1")) ?? "";
    for (const [, kilobytes] of status.matchAll(MEMORY_LINES)) bytes += Number(kilobytes) * 1024;
    yield;
  }
  return bytes > limits.maxMemoryBytes ? `it used more than ${limits.maxMemoryBytes} bytes of memory` : undefined;
}

async function checkDisk({ pid, view, before }: Watched): Promise<string | undefined> {
  const { maxBytes } = before;
  const { entries, bytes } = await surveySpace(view.root, { leaveOut: view.hidden, maxBytes });
  if (entries.some((entry) => before.isNewlyUnmeasured(entry))) return "it made a folder too deep or closed to measure";

  const listed = new Set(entries.map(({ info }) => info.ino));
  const deleted = await inSlices(deletedBytes(pid, statSync(view.root).dev, listed));
  return bytes + deleted > maxBytes ? "it wrote more than the folder has room for" : undefined;
}

/** A file that was deleted takes up the disk for as long as it is open. */
function* deletedBytes(pid: number, device: number, counted: Set<number>): Steps<number> {
  let bytes = 0;
  for (const { thread } of processesIn(pid)) {
    for (const descriptor of unlessGone(() => readdirSync(`${thread}/fd`)) ?? []) {
      const info = unlessGone(() => statSync(`${thread}/fd/${descriptor}`));
      if (info?.nlink === 0 && info.dev === device && !counted.has(info.ino)) {
        counted.add(info.ino);
        bytes += bytesTakenBy(info);
      }
      yield;
    }
  }
  return bytes;
}

/** Each is given by the folder of its newest thread, as the first may have ended and then shows nothing. */
function* processesIn(pid: number): Iterable<{ thread: string; threads: number }> {
  const proc = `/proc/${pid}/root/proc`;
  for (const name of unlessGone(() => readdirSync(proc)) ?? []) {
    const ids = /^\d+$/.test(name) ? unlessGone(() => readdirSync(`${proc}/${name}/task`)) : undefined;
    if (ids) yield { thread: `${proc}/${name}/task/${ids.at(-1)}`, threads: ids.length };
  }
}

/** A process can end at any moment, and the error depends on how far it has got. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
