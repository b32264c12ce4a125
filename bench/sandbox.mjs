// What the sandbox adds to a command, and what its probe takes. Usage: node bench/sandbox.mjs
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FolderSpace } from "../dist/src/agent/space/space.js";
import { execTool } from "../dist/src/agent/tools/exec/index.js";
import { sandboxSection } from "../dist/src/agent/tools/run/config.js";
import { runTool } from "../dist/src/agent/tools/run/index.js";
import { probeSandbox, requireSandbox } from "../dist/src/agent/tools/run/probe.js";
import { check, mediansInTurns, round, wallMs } from "./support/measure.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const MAX_ADDED_MS = 30;
const ROUNDS = 40;
const [FEW_FILES, MANY_FILES] = [100, 10_000];

const env = { PATH: process.env.PATH };
const settings = sandboxSection.parse({ for: "everyone" });
const stateDir = scratchFolder();
const probeMs = await wallMs(async () => requireSandbox(settings, await probeSandbox(settings, env)));
const run = runTool(settings, { env, maxSpaceBytes: 10_000_000, privatePaths: () => [stateDir] });
const exec = execTool({ allow: [], timeoutSeconds: 60 }, env);

function trueIn(tool, name, files) {
  const space = new FolderSpace({ name, workspace: join(stateDir, `workspace-${files}`), stateDir });
  mkdirSync(space.root, { recursive: true });
  for (let i = 0; i < files; i += 1) writeFileSync(join(space.root, `${i}.txt`), "text");
  const context = { space, signal: new AbortController().signal, maxResultChars: 16_000, maxResultTokens: 4000 };
  return () => tool.run({ command: "true" }, context);
}

const [bare, workspace, own] = await mediansInTurns(ROUNDS, [
  trueIn(exec, null, FEW_FILES),
  trueIn(run, null, FEW_FILES),
  trueIn(run, "person", FEW_FILES),
]);
const [large] = await mediansInTurns(5, [trueIn(run, null, MANY_FILES)]);

console.table({
  "the probe, ms": round(probeMs),
  "true on the host, ms": round(bare),
  [`sandboxed, in a workspace of ${FEW_FILES} files, ms`]: round(workspace),
  [`sandboxed, in a private space of ${FEW_FILES} files, ms`]: round(own),
  [`sandboxed, in a workspace of ${MANY_FILES} files, ms`]: round(large),
});
check(Math.max(workspace, own) - bare < MAX_ADDED_MS, `the sandbox adds ${MAX_ADDED_MS} ms or more to a command`);
