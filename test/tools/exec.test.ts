import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { explain } from "../../src/agent/tools/exec/explain.js";
import { execTool } from "../../src/agent/tools/exec/index.js";
import { isAllowed, plainWords } from "../../src/agent/tools/exec/words.js";
import { estimateTokens } from "../../src/models/providers/tokens.js";
import { startBot } from "../support/bot.js";
import { bench } from "./support.js";

function shell({ timeoutSeconds = 60, env = {} } = {}) {
  const { run, folder } = bench([execTool({ allow: ["pwd"], timeoutSeconds }, { PATH: process.env.PATH, ...env })]);
  const sh = (command, options) => run("exec", { command }, options);
  return Object.assign(sh, { workspace: join(folder, "workspace") });
}

/** A dead process that nobody has reaped yet counts as gone. */
function isAlive(pid) {
  const stat = `/proc/${pid}/stat`;
  if (existsSync("/proc/self")) return existsSync(stat) && !/\) Z /.test(spawnSync("cat", [stat]).stdout);
  return spawnSync("/bin/sh", ["-c", `kill -0 ${pid}`]).status === 0;
}

describe("the allowlist", () => {
  const allow = ["git status", "ls *", "git log *"];

  test("matches whole words, and further arguments only after a star", () => {
    const allowed = ["git status", "  git\t'status' ", "ls", `ls -l "a b" 'c;$(d)' سلام`, "git log --format=%h"];
    const asked = ["git status -s", "git", "git push", "lsof", "./ls", "'git status'", "A=1 ls", "ls 'a", "ls *", ""];
    expect(allowed.filter((command) => !isAllowed(command, allow))).toEqual([]);
    expect(asked.filter((command) => isAllowed(command, allow))).toEqual([]);
  });

  test("a command with anything chained to it asks", () => {
    const joints = [
      ";",
      "&&",
      "||",
      "|",
      "&",
      "\n",
      "\r",
      ">",
      ">>",
      "<",
      "<<",
      "2>",
      "<(",
      "(",
      "\\\n",
      "#",
      "{",
      "~",
    ];
    const wrappers = [(x) => `$(${x})`, (x) => `\`${x}\``, (x) => `"$(${x})"`, (x) => `"\`${x}\`"`, (x) => `\${${x}}`];
    const tail = fc.oneof(fc.constantFrom("ls", "git status", ""), fc.string());
    const addition = fc.oneof(
      fc.tuple(fc.constantFrom(...joints), tail).map((parts) => parts.join("")),
      fc.tuple(fc.constantFrom(...wrappers), tail).map(([wrap, inner]) => wrap(inner)),
    );
    const base = fc.constantFrom("git status", "ls", "ls -l 'a b'", 'git log "x"');
    const property = fc.property(base, fc.constantFrom("", " "), addition, (command, gap, more) => {
      expect(isAllowed(command, allow)).toBe(true);
      expect(isAllowed(command + gap + more, allow)).toBe(false);
    });
    fc.assert(property, { seed: 6, numRuns: 3000 });
  });

  test("whatever passes for plain words is the same words to the real shell", () => {
    const unit = fc.oneof(fc.constantFrom(..."ab '\"'\" =-é"), fc.constantFrom(..."\t\n;&|$`\\*?~#!(){}<>%:,@\u00a0"));
    const plain = fc
      .sample(fc.string({ unit, minLength: 2, maxLength: 7 }), { seed: 6, numRuns: 30_000 })
      .map((text) => `show ${text}`)
      .filter(plainWords);
    expect(plain.length).toBeGreaterThan(500);

    const input = [`show() { for word; do printf '[%s]' "$word"; done; echo; }`, ...plain, ""].join("\n");
    const lines = execFileSync("/bin/sh", { input, env: {}, cwd: shell().workspace, encoding: "utf8" }).split("\n");
    const shown = (words) => words.map((word) => `[${word}]`).join("");
    expect(lines.slice(0, -1)).toEqual(plain.map((command) => shown(plainWords(command).slice(1))));
  });

  test.each(["*", "ls | wc", "A=1 *"])("the entry %s stops the start", async (entry) => {
    await expect(startBot({ config: { tools: { exec: { allow: [entry] } } } })).rejects.toThrow(/one plain command/);
  });
});

test("a call that needs approval does not run without it, whoever runs it", async () => {
  const sh = shell();
  expect(await sh("touch ran", { isApproved: false })).toContain("needs the owner's approval");
  expect(existsSync(join(sh.workspace, "ran"))).toBe(false);
  expect(await sh("pwd", { isApproved: false })).toBe(`${sh.workspace}\n`);
});

test("a command has no input, and its failure comes with its output", async () => {
  const sh = shell();
  expect(await sh("cat")).toBe("(no output)");
  expect(await sh("echo خطا >&2; exit 3")).toBe("Error: Ended with status 3.\nخطا");
  expect(await sh(" ")).toContain("Bad arguments");
});

test("a command gets no secret in its environment", async () => {
  const env = { OPENAI_API_KEY: "hush", ANY: "hush", https_proxy: "http://me:hush@127.0.0.1:1", TZ: "Asia/Tehran" };
  const output = await shell({ env })("env");
  expect(output).toContain("TZ=Asia/Tehran");
  expect(output).not.toMatch(/hush|VITEST/);
});

test("of a flood, the start and the end are kept", async () => {
  const output = await shell()("seq 500000", { maxResultChars: 1000 });
  expect(output).toMatch(/^1\n2\n.*\[\d+ characters left out\].*\n500000\n$/s);
  expect(output.length).toBeLessThanOrEqual(1000);
});

test("the end of output in a dense script is kept too, within the result's share of the window", async () => {
  const output = await shell()("yes 漢字漢字 | head -n 1000; echo done", { maxResultTokens: 1000 });
  expect(output).toMatch(/^漢字.*\[\d+ characters left out\].*done\n$/s);
  expect(estimateTokens(output)).toBeLessThanOrEqual(1000);
});

test("the whole process group dies when the command ends, is stopped, or runs out of time", async () => {
  const sh = shell();
  const stubborn = `trap '' TERM; sleep 100 & echo $!`;
  const left = Number(await sh(stubborn));

  const stop = new AbortController();
  const stopped = sh(`${stubborn} > pid; wait`, { signal: stop.signal });
  const pid = () => Number(readFileSync(join(sh.workspace, "pid"), "utf8"));
  await expect.poll(pid).toBeGreaterThan(0);
  expect(isAlive(pid())).toBe(true);
  stop.abort(new Error("stopped"));
  await expect(stopped).rejects.toThrow("stopped");

  const [fault, late] = (await shell({ timeoutSeconds: 1 })(`${stubborn}; wait`)).split("\n");
  expect(fault).toBe("Error: Killed after 1 s.");
  expect(Math.min(left, Number(late))).toBeGreaterThan(0);
  await expect.poll(() => [left, pid(), late].filter(isAlive)).toEqual([]);
});

test.each([
  ["node --check src/app.js", "check JS syntax for src/app.js"],
  ["ls -la", "list files"],
  ["tail -n 20 log.txt", "show the end of log.txt"],
  ["grep -rn 'a; b' src 2>/dev/null", "search for a; b in src"],
  ["cd app && CI=1 pnpm test 2>&1 | head", "go to app, then run tests, then show the start"],
  ["/usr/bin/python3 - <<EOF\nprint(1)\nEOF", "run Python"],
  ["rm -rf build/*", "delete build/*"],
  ["./deploy.sh now", "run ./deploy.sh"],
])("%s is explained as: %s", (command, label) => {
  expect(explain(command)).toBe(label);
});
