import { spawn } from "node:child_process";
import { once } from "node:events";
import { untilAborted } from "../../../base/abort.js";
import { watchGroup } from "../../../base/children.js";
import { SECOND_MS, waitAtMost } from "../../../base/time.js";
import { estimateTokens } from "../../../models/providers/tokens.js";
import type { Room } from "../result-room.js";

// A process that left the group can hold the output open for ever.
const OUTPUT_GRACE_MS = 2 * SECOND_MS;

interface Options {
  cwd: string;
  env: Record<string, string | undefined>;
  limitMs: number;
  room: Room;
  signal: AbortSignal;
}

/** Runs a command with no input, in a process group that ends with it. `fault` says how it failed, if it did. */
export async function runInShell(
  command: string,
  { cwd, env, limitMs, room, signal }: Options,
): Promise<{ output: string; fault?: string }> {
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", "--", command], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  await once(child, "spawn");
  const kill = watchGroup(child);

  const output = new HeadAndTail(room);
  const streams = [child.stdout, child.stderr];
  for (const stream of streams) stream.setEncoding("utf8").on("data", (chunk: string) => output.add(chunk));
  const closed = new Promise((resolve) => child.on("close", resolve));

  try {
    await untilAborted(signal, waitAtMost(limitMs, once(child, "exit")));
    const { exitCode, signalCode } = child;
    kill();
    await waitAtMost(OUTPUT_GRACE_MS, closed);

    if (exitCode === 0) return { output: output.text };
    const ending = exitCode === null ? signalCode : `status ${exitCode}`;
    return { output: output.text, fault: ending ? `Ended with ${ending}.` : `Killed after ${limitMs / SECOND_MS} s.` };
  } finally {
    kill();
    for (const stream of streams) stream.destroy();
  }
}

/** Keeps the start and the end of any amount of text. The reason for a failure is usually at the end. */
export class HeadAndTail {
  readonly #half: number;
  readonly #maxTokens: number;
  #start = "";
  #end = "";
  #total = 0;

  constructor({ maxChars, maxTokens }: Room) {
    this.#half = Math.floor(maxChars / 2);
    this.#maxTokens = maxTokens;
  }

  add(chunk: string): void {
    const room = this.#half - this.#start.length;
    this.#start += chunk.slice(0, room);
    this.#end = (this.#end + chunk.slice(room)).slice(-this.#half);
    this.#total += chunk.length;
  }

  get text(): string {
    const kept = this.#start + this.#end;
    let [start, end] = [this.#start, this.#end];
    for (let half = kept.length >> 1; estimateTokens(start + end) > this.#maxTokens; half = Math.floor(0.8 * half)) {
      [start, end] = [kept.slice(0, half), kept.slice(kept.length - half)];
    }

    const missing = this.#total - start.length - end.length;
    return [start, end].join(missing > 0 ? `\n[${missing} characters left out]\n` : "").toWellFormed();
  }
}
