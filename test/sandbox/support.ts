import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { GuestSpace } from "../../src/agent/space/guest-space.js";
import { FolderSpace } from "../../src/agent/space/space.js";
import { editTool } from "../../src/agent/tools/edit.js";
import { read } from "../../src/agent/tools/read.js";
import { sandboxSection } from "../../src/agent/tools/run/config.js";
import { runTool } from "../../src/agent/tools/run/index.js";
import { probeSandbox } from "../../src/agent/tools/run/probe.js";
import { Toolbox } from "../../src/agent/tools/toolbox.js";
import { writeTool } from "../../src/agent/tools/write.js";
import { scratchFolder } from "../support/scratch.js";

export const MB = 1_000_000;
export const env = { PATH: process.env.PATH };

/** The real sandbox and the file tools, on the spaces of a scratch folder. A name of `null` is the workspace. */
export async function sandbox({ files = {}, maxSpaceBytes = 10 * MB, ...limits } = {}) {
  const folder = scratchFolder({ "workspace/.keep": "", ...files });
  const [workspace, stateDir] = [join(folder, "workspace"), join(folder, "state")];
  const settings = sandboxSection.parse(limits);
  expect(await probeSandbox(settings, env)).toBeUndefined();
  const run = runTool(settings, { env, maxSpaceBytes, privatePaths: () => [workspace, stateDir] });
  const toolbox = new Toolbox([run, read, writeTool(maxSpaceBytes), editTool(maxSpaceBytes)]);

  function spaceNamed(name, { isGuest = false, mounts } = {}) {
    const space = new (isGuest ? GuestSpace : FolderSpace)({ name, workspace, stateDir, mounts });
    async function use(tool, input, signal = new AbortController().signal) {
      const call = toolbox.prepare({ id: "1", name: tool, arguments: JSON.stringify(input) }, {});
      return (await call.run({ space, signal, maxResultChars: 16_000, maxResultTokens: 30_000 })).text;
    }
    return { space, root: space.root, use, sh: (command, signal) => use("run", { command }, signal) };
  }
  return { ...spaceNamed("mine"), spaceNamed, folder, workspace, stateDir };
}

/** A command that waits for ever, and a count of the processes on this machine that are running it. */
export function sleeper() {
  const seconds = `9999.${Number.parseInt(randomUUID().slice(0, 8), 16)}`;
  const isOne = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { command: `sleep ${seconds}`, count: () => readdirSync("/proc").filter(isOne).length };
}
