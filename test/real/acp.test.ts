import { execFile } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { createWorld } from "../support/world.js";
import { node22, npmProgram } from "./support/install.js";

let node;
let acpx;
beforeAll(async () => {
  node = await node22();
  acpx = await npmProgram("acpx", "acpx@0.19.1");
});

/** acpx starts `natter acp`, sends one prompt, and prints what it makes of the answer. */
function prompt({ folder, config, stateDir }, text, ...flags) {
  const file = join(folder, "config.json");
  writeFileSync(file, JSON.stringify(config));
  const program = [
    process.execPath,
    "--import",
    resolve("test/support/loopback-only.mjs"),
    resolve("dist/src/cli/main.js"),
  ];
  const agent = [...program, "acp", "--config", file, "--state-dir", stateDir].map((word) => `"${word}"`).join(" ");

  return new Promise((resolve) => {
    const options = { cwd: folder, env: { HOME: folder, PATH: process.env.PATH } };
    const child = execFile(node, [acpx, "--agent", agent, ...flags, "exec", text], options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    onTestFinished(() => void child.kill());
  });
}

test("acpx shows a streamed answer once", async () => {
  const world = await createWorld();
  world.model.script.push({ text: ["High tide ", "is at noon."] });
  expect(await prompt(world, "When?", "--format", "quiet")).toMatchObject({
    code: 0,
    stdout: "High tide is at noon.\n",
  });
  expect(world.model.requests.map(({ said }) => said)).toEqual(["When?"]);
});

test.each([
  ["--approve-all", true],
  ["--deny-all", false],
])("with %s, acpx decides whether a command runs", async (flag, runs) => {
  const world = await createWorld();
  const made = join(world.folder, "made");
  world.model.script.push({ calls: [{ name: "exec", input: { command: `touch ${made}` } }] }, { text: "Over." });

  const { stdout } = await prompt(world, "Make it.", flag);
  expect(stdout).toMatch(/\[tool\].*Over\..*end_turn/s);
  expect(existsSync(made)).toBe(runs);
});
