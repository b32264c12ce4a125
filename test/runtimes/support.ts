import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startBot } from "../support/bot.js";
import { scratchFolder } from "../support/scratch.js";
import { merge } from "../support/world.js";

export const CLAUDE = { runtime: "claude-cli", ref: "claude-cli/claude-opus-4-8", file: "claude", shell: "Bash" };
export const CODEX = { runtime: "codex", ref: "openai-codex/gpt-5.6-sol", file: "codex", shell: "Shell" };
export const GEMINI = {
  runtime: "google-gemini-cli",
  ref: "google-gemini-cli/gemini-3-pro",
  file: "gemini",
  shell: "Run shell command",
};
export const PROGRAMS = [CLAUDE, GEMINI, CODEX];

/** A zombie counts as dead: a container may have nothing that reaps it. */
function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== "linux" || !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

/** A scripted executable, named by its full path, with a PATH on which no real program can be found. */
export function standIn({ runtime, ref, file }) {
  const folder = scratchFolder({ "script.json": "[]", "package.json": "{}" });
  const at = (name) => join(folder, name);
  const source = new URL(`stand-ins/${file}.mjs`, import.meta.url).href;
  writeFileSync(at("stand-in"), `#!${process.execPath}\nimport(${JSON.stringify(source)});\n`, { mode: 0o755 });

  const read = (name) => (existsSync(at(name)) ? readFileSync(at(name), "utf8") : "").split("\n").slice(0, -1);
  const runs = () => read("runs.jsonl").map((line) => JSON.parse(line));

  return {
    env: { PATH: at("bin"), HOME: folder },
    config: { agents: { defaults: { model: ref, cliBackends: { [runtime]: { command: at("stand-in") } } } } },
    runs,
    lastRun: () => runs().at(-1),
    /** One list of steps for each coming run. */
    script: (...scripts) => writeFileSync(at("script.json"), JSON.stringify(scripts)),
    touch: (name) => writeFileSync(at(name), ""),
    remove: (name) => rmSync(at(name), { recursive: true }),
    untilHanging: () => expect.poll(() => read("hanging.jsonl").filter(isAlive)).toHaveLength(2),
    async untilKilled() {
      expect(read("hanging.jsonl")).toHaveLength(2);
      await expect.poll(() => read("hanging.jsonl").filter(isAlive), { interval: 100 }).toEqual([]);
    },
  };
}

/** `defaults` and `backend` add to `agents.defaults` and to the runtime's entry there. `store` is Natter's own backend. */
export async function startWith(kind, { defaults = {}, backend = {}, store, config = {}, env, ...options } = {}) {
  const program = standIn(kind);
  const own = { agents: { defaults: { ...defaults, cliBackends: { [kind.runtime]: backend } } } };
  const chat = await startBot({
    ...options,
    backend: store,
    config: [own, config].reduce(merge, program.config),
    env: { ...program.env, ...env },
  });
  return { chat, program };
}
