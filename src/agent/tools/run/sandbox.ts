import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { json, text } from "node:stream/consumers";
import { z } from "zod";
import { untilAborted } from "../../../base/abort.js";
import { codeOf } from "../../../base/errors.js";
import { withOpened } from "../../../base/open-exactly.js";
import type { Semaphore } from "../../../base/semaphore.js";
import { pause, SECOND_MS } from "../../../base/time.js";
import type { ToolContext } from "../../../core/tool/tool.js";
import { GuestSpace } from "../../space/guest-space.js";
import { surveySpace } from "../../space/survey.js";
import { HeadAndTail } from "../exec/shell.js";
import { roomAfter } from "../result-room.js";
import { FD, type Launch, launch, pipeOf } from "./bubblewrap.js";
import type { SandboxConfig } from "./config.js";
import { Baseline, tidyUp } from "./leftovers.js";
import { markTidy, markUntidy, recoverSpace } from "./recovery.js";
import { mountsOf, prepareView } from "./view.js";
import { requireVisible, watchLimits } from "./watch.js";

// A command holds its space's lock from before its mounts are chosen until its last process is dead and the space is
// tidied. So no tool writes beside it, and no other command moves what it mounts. Readers take no lock.

// Room for the lines that say how it ended and what was left out.
const REMARKS_CHARS = 300;
const MAX_OUTPUT_CHARS = 10_000_000;

const FROZEN_ROOT = "A command can make files only within subfolders here. The write tool can make one.";
const FULL_WORKSPACE = "The folder has reached tools.sandbox.maxWorkspaceBytes, so commands can only read it.";

const sandboxInfo = z.object({ "child-pid": z.int().positive() });

interface Sandbox {
  program: string;
  limits: SandboxConfig;
  maxSpaceBytes: number;
  hidden: readonly string[];
  slots: Semaphore;
}

type Context = Pick<ToolContext, "space" | "signal" | "maxResultChars" | "maxResultTokens">;

/** Resolves with a command's output. If the command failed, the error holds the output. */
export async function runSandboxed(command: string, sandbox: Sandbox, context: Context): Promise<string> {
  const { space, signal } = context;
  const output = new HeadAndTail(roomAfter(REMARKS_CHARS, context));
  let faults: string[] = [];

  try {
    // The lock comes first, so that one space's commands take one slot between them.
    await space.exclusively(signal, async (confirmLock) => {
      faults = await sandbox.slots.run(1, signal, () =>
        runLocked(command, sandbox, { ...context, output, confirmLock }),
      );
    });
  } catch (error) {
    // The message of a system error would show where on the host the space is.
    throw codeOf(error) ? new Error(`The sandbox failed (${codeOf(error)}).`, { cause: error }) : error;
  }
  if (faults.length > 0) throw new Error([...faults, output.text].join("\n").trimEnd());
  return output.text || "(no output)";
}

async function runLocked(
  command: string,
  { program, limits, maxSpaceBytes, hidden }: Sandbox,
  { space, signal, output, confirmLock }: Context & { output: HeadAndTail; confirmLock(): void },
): Promise<string[]> {
  await recoverSpace(space, hidden);
  const view = prepareView(space, hidden);
  const survey = await surveySpace(view.root, { leaveOut: view.hidden });
  const room = space.isWorkspace ? Infinity : Math.max(0, maxSpaceBytes - survey.bytes);
  const before = Baseline.of(survey, survey.bytes + Math.min(room, limits.maxDiskBytes));
  signal.throwIfAborted();

  // What a command adds to a workspace is never taken back, so only this ends its growth.
  const isFull = space.isWorkspace && survey.bytes >= limits.maxWorkspaceBytes;
  const mounts = mountsOf(view, survey, { isReadOnly: isFull });
  const request: Launch = { program, command, limits, mounts, allowsSymlinks: !(space instanceof GuestSpace) };
  markUntidy(space);
  const child =
    view.skills && !space.isWorkspace
      ? withOpened(view.skills, (skillsDescriptor) => launch({ ...request, skillsDescriptor }))
      : launch(request);

  const ending = supervise(child, {
    limitSeconds: limits.timeoutSeconds,
    output,
    signal,
    watch: (pid, ended) => watchLimits({ pid, limits, view, before, confirmLock }, ended),
  });
  await Promise.allSettled([ending]);
  confirmLock();
  const remark = await tidyUp(view, before);
  markTidy(space);
  const failure = await ending;
  const restriction = isFull ? FULL_WORKSPACE : view.frozen.includes(view.root) ? FROZEN_ROOT : undefined;
  const hint = failure && restriction;
  return [failure, remark, hint].filter((line) => line !== undefined);
}

interface Supervision {
  limitSeconds: number;
  output: HeadAndTail;
  signal: AbortSignal;
  watch(pid: number, ended: AbortSignal): Promise<string | undefined>;
}

/** Settles only once every process of the sandbox is dead. Resolves with how the command failed, if it did. */
async function supervise(child: ChildProcess, { limitSeconds, output, signal, watch }: Supervision) {
  await once(child, "spawn");
  const closed = once(child, "close").then(() => undefined);
  const ended = new AbortController();
  const flooded = collect(child, output);
  let pid: number | undefined;
  let breach: string | undefined;

  try {
    pid = await untilAborted(signal, untilReady(child));
    requireVisible(pid);
    pipeOf(child, 0).end("\n");
    const late = pause(limitSeconds * SECOND_MS, ended.signal).then(() => `it ran for ${limitSeconds} s`);
    breach = await untilAborted(signal, Promise.race([closed, late, flooded, watch(pid, ended.signal)]));
  } finally {
    ended.abort();
    kill(child, pid);
    await closed;
  }
  if (breach) return `Killed, as ${breach}.`;
  return child.exitCode === 0 ? undefined : `Ended with status ${child.exitCode ?? child.signalCode}.`;
}

/** Resolves with the id of the sandbox's first process, once that waits to start the command. */
async function untilReady(child: ChildProcess): Promise<number> {
  const complaint = text(pipeOf(child, 2)).catch(() => "");
  const info = json(pipeOf(child, FD.info)).catch(() => undefined);
  const ready = pipeOf(child, FD.ready);
  const isReady = await Promise.race([once(ready, "data").then(() => true), complaint.then(() => false)]);
  if (isReady) return sandboxInfo.parse(await info)["child-pid"];
  // Only the end of bubblewrap's message is given, as the rest names paths on the host.
  throw new Error(`The sandbox could not start: ${(await complaint).trim().split(": ").at(-1)}`);
}

/** Resolves only if there is too much output to go on reading. */
function collect(child: ChildProcess, output: HeadAndTail): Promise<string> {
  let chars = 0;
  return new Promise((resolve) => {
    pipeOf(child, 1)
      .setEncoding("utf8")
      .on("data", (chunk: string) => {
        output.add(chunk);
        chars += chunk.length;
        if (chars > MAX_OUTPUT_CHARS) resolve(`it printed more than ${MAX_OUTPUT_CHARS} characters`);
      });
  });
}

/** Bubblewrap exits only after its first process, and that only after all others, so it is the one to kill. */
function kill(child: ChildProcess, pid: number | undefined): void {
  pipeOf(child, 0).destroy();
  if (child.exitCode !== null || child.signalCode !== null) return;
  try {
    if (pid === undefined) child.kill("SIGKILL");
    else process.kill(pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}
