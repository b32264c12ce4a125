import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf } from "../../../base/errors.js";
import { SECOND_MS, waitAtMost } from "../../../base/time.js";
import type { Env } from "../../../core/config/environment.js";
import { configError } from "../../../core/config/faults.js";
import { FD, launch, pipeOf, SYSTEM_PATH } from "./bubblewrap.js";
import type { SandboxConfig } from "./config.js";

const PROBE_LIMIT_MS = 20 * SECOND_MS;

/** By search path, the bubblewrap that has been seen to work. That is a fact about the machine, so all bots share it. */
const working = new Map<string, string>();

const searchPath = (settings: SandboxConfig, env: Env) => env.PATH ?? (settings.for ? SYSTEM_PATH : "");

/** `undefined` until a probe has succeeded. */
export const workingBubblewrap = (settings: SandboxConfig, env: Env) => working.get(searchPath(settings, env));

/** Runs `true` in a sandbox. Resolves with why that cannot be done here, if it cannot. Never rejects. */
export async function probeSandbox(settings: SandboxConfig, env: Env): Promise<string | undefined> {
  if (settings.for === "nobody" || workingBubblewrap(settings, env)) return undefined;
  if (process.platform !== "linux") return "it needs Linux";

  const path = searchPath(settings, env);
  const program = path
    .split(delimiter)
    .map((folder) => join(folder, "bwrap"))
    .find((file) => isAbsolute(file) && existsSync(file));
  if (!program) return "bwrap is not on the PATH. Install the package bubblewrap";

  const cause = await tryOut(program, settings).catch(messageOf);
  if (cause === undefined) working.set(path, program);
  return cause;
}

/** Throws if the configuration asks for a sandbox, and the probe found a cause why there can be none. */
export function requireSandbox(settings: SandboxConfig, cause: string | undefined): void {
  if (!settings.for || cause === undefined) return;
  const message = `is "${settings.for}", but the sandbox cannot work here: ${cause}. To go without it, set "nobody".`;
  throw configError([{ path: ["tools", "sandbox", "for"], message }]);
}

async function tryOut(program: string, limits: SandboxConfig): Promise<string | undefined> {
  const skillsDescriptor = openSync("/usr", "r");
  try {
    const mounts = ["--ro-bind-fd", `${FD.skills}`, "/skills"];
    const child = launch({ program, command: "true", limits, mounts, skillsDescriptor, allowsSymlinks: true });
    await once(child, "spawn");
    pipeOf(child, 0).end("\n");
    const ending = Promise.all([text(pipeOf(child, 2)), text(pipeOf(child, 1)), once(child, "exit")]);
    await waitAtMost(PROBE_LIMIT_MS, ending);
    child.kill("SIGKILL");

    const [errors, output] = await ending;
    for (const stream of child.stdio) stream?.destroy();
    if (child.exitCode === 0) return undefined;
    return (errors + output).trim().split("\n")[0]?.replace(/\.$/, "") || "bubblewrap failed, and gave no reason";
  } finally {
    closeSync(skillsDescriptor);
  }
}
