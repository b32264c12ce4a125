// Runs commands in a sandbox as an ordinary user, and prints their results. Usage: as-user.mjs FOLDER COMMAND...
import { FolderSpace } from "../../dist/src/agent/space/space.js";
import { sandboxSection } from "../../dist/src/agent/tools/run/config.js";
import { probeSandbox, workingBubblewrap } from "../../dist/src/agent/tools/run/probe.js";
import { runSandboxed } from "../../dist/src/agent/tools/run/sandbox.js";
import { Semaphore } from "../../dist/src/base/semaphore.js";

const NOBODY = 65534;
const [folder, ...commands] = process.argv.slice(2);
const settings = sandboxSection.parse({ for: "owners", maxProcesses: 16, maxMemoryBytes: 100_000_000 });
const space = new FolderSpace({ name: "mine", workspace: `${folder}/workspace`, stateDir: `${folder}/state` });
const context = { space, signal: new AbortController().signal, maxResultChars: 4000, maxResultTokens: 4000 };

if (process.getuid() === 0) {
  process.setgroups([]);
  process.setgid(NOBODY);
  process.setuid(NOBODY);
}

const results = [(await probeSandbox(settings, {})) ?? "works"];
const program = workingBubblewrap(settings, {});
const sandbox = { program, limits: settings, maxSpaceBytes: 1_000_000, hidden: [], slots: new Semaphore(1) };
for (const command of commands)
  results.push(await runSandboxed(command, sandbox, context).catch(({ message }) => message));
console.log(JSON.stringify(results));
