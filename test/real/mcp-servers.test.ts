// The reference servers. `npm test` has the fourth, `everything`.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { use } from "../agents/support.js";
import { GUARD, untilListed } from "../mcp/support.js";
import { startBot } from "../support/bot.js";
import { scratchFolder } from "../support/scratch.js";
import { ADAPTERS, startStrictBot } from "../support/vendors.js";
import { node22, npmProgram } from "./support/install.js";

const PACKAGES = { files: "filesystem", memory: "memory", thinking: "sequential-thinking" };

const launchers = {};
let command;

beforeAll(async () => {
  command = await node22();
  for (const [server, name] of Object.entries(PACKAGES)) {
    const script = await npmProgram(`mcp-server-${name}`, `@modelcontextprotocol/server-${name}@2026.8.31`);
    launchers[server] = ["--import", GUARD, script];
  }
});

async function startAll(start) {
  const folder = scratchFolder();
  const servers = {
    files: { command, args: [...launchers.files, folder] },
    memory: { command, args: launchers.memory, env: { MEMORY_FILE_PATH: join(folder, "memory.jsonl") } },
    thinking: { command, args: launchers.thinking },
  };
  const chat = await start({ config: { mcp: { servers } } });
  await untilListed(chat, 3);
  return { chat, folder };
}

test("their tools work, and their errors reach the model", async () => {
  const { chat, folder } = await startAll(startBot);

  const path = join(folder, "سلام.txt");
  await use(chat, "files__write_file", { path, content: "one\ntwo\n" });
  await use(chat, "files__edit_file", { path, edits: [{ oldText: "two", newText: "你好" }] });
  expect(readFileSync(path, "utf8")).toBe("one\n你好\n");
  expect(await use(chat, "files__read_text_file", { path })).toBe("one\n你好\n");
  expect(await use(chat, "files__read_text_file", { path: join(folder, "none") })).toMatch(/^Error: .*ENOENT/);

  await use(chat, "memory__create_entities", {
    entities: [{ name: "Ann", entityType: "person", observations: ["tea"] }],
  });
  expect(JSON.parse(await use(chat, "memory__search_nodes", { query: "tea" })).entities).toMatchObject([
    { name: "Ann" },
  ]);

  const thought = { thought: "First.", thoughtNumber: 1, totalThoughts: 2, nextThoughtNeeded: true };
  expect(JSON.parse(await use(chat, "thinking__sequentialthinking", thought))).toMatchObject({ thoughtNumber: 1 });
});

test.each(ADAPTERS)("their schemas are taken on %s", async (_, ref, params) => {
  const { chat } = await startAll((options) => startStrictBot([ref], { ...options, params }));
  await chat.say("hi");

  expect(chat.strict.requests).toHaveLength(1);
  for (const name of ["files__edit_file", "memory__create_entities", "thinking__sequentialthinking"])
    expect(JSON.stringify(chat.lastBody())).toContain(name);
  expect(chat.logs.filter(({ level }) => level === "warn" || level === "error")).toEqual([]);
});
