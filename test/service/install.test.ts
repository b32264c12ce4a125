import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { AWKWARD, project } from "./support.js";

const SYSTEMD = ["--manager", "systemd"];

test("the unit names the folder, the files and the stop time, and replaces another only when told to", async () => {
  const { home, install, unit } = project("my bot 5%$x");
  expect((await install([...SYSTEMD, "--grace", "60"])).stdout).toContain("systemctl --user enable natter");

  const text = readFileSync(unit, "utf8");
  const folder = `${home}/my bot 5%%$$x`;
  expect(text).toContain(`\nWorkingDirectory=${home}/my bot 5%%$x\n`);
  expect(text).toContain(
    `"start" "--config" "${folder}/natter.json5" "--state-dir" "${folder}/.natter" "--grace" "60"\n`,
  );
  expect(text).toContain('\nEnvironment="PATH=/usr/bin:/opt/50%% off"\n');
  expect(text).toContain("\nTimeoutStopSec=70\n");

  expect(await install(SYSTEMD)).toMatchObject({ code: 1, stderr: expect.stringContaining("Pass --replace") });
  expect(readFileSync(unit, "utf8")).toBe(text);
  await install([...SYSTEMD, "--replace"]);
  expect(readFileSync(unit, "utf8")).toContain("\nTimeoutStopSec=14\n");
});

test("a launchd agent keeps a path as text", async () => {
  const { home, install } = project(AWKWARD);
  await install(["--manager", "launchd", "--name", "desk"]);
  const text = readFileSync(join(home, "Library/LaunchAgents/desk.plist"), "utf8").replace(/\n */g, "");
  expect(text).toContain(
    `<key>WorkingDirectory</key><string>${home}/my bot 100%h $HOME "a" &#60;b&#62; &#38; c\\</string>`,
  );
  expect(text).toContain("<key>ExitTimeOut</key><integer>14</integer>");
});

test("a key that only the shell has is named, and no key is written to the unit", async () => {
  const { cwd, install, unit } = project();
  const env = { TELEGRAM_BOT_TOKEN: "123456:made-up-token-for-this-test" };
  const { code, stderr } = await install(SYSTEMD, env);
  expect([code, existsSync(unit)]).toEqual([1, false]);
  expect(stderr).toMatch(/^This bot uses TELEGRAM_BOT_TOKEN from this shell. Put them in .env/);

  writeFiles(cwd, { ".env": `TELEGRAM_BOT_TOKEN=${env.TELEGRAM_BOT_TOKEN}` });
  expect((await install(SYSTEMD, env)).code).toBe(0);
  expect(readFileSync(unit, "utf8")).not.toContain("made-up");
});

test.each([
  ["a folder with no bot", ["bot", { "a.txt": "" }], [], "There is no bot in"],
  ["a line break in a path", ["a\nUser=root"], [], "control character"],
  ["a name that is a path", [], ["--name", "../x"], "--name may hold"],
  [
    "a variable of the shell",
    ["bot", { "natter.yaml": `agents: {defaults: {workspace: "\${W}"}}` }],
    [],
    "only this shell",
  ],
])("%s is refused", async (_, setting, flags, message) => {
  const { install, unit } = project(...setting);
  expect(await install([...SYSTEMD, ...flags], { W: "w" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
  expect(existsSync(unit)).toBe(false);
});
