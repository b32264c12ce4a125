import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startBot } from "../support/bot.js";
import { writeFiles } from "../support/scratch.js";
import { MEMBER, OTHER_MEMBER, OWNER, STRANGER } from "../support/world.js";
import { callTool, day, defaults, sentIn, spaceOf } from "./support.js";

test("search follows the notes as they are added, edited and removed", async () => {
  const chat = await startBot();
  const search = () => callTool(chat, "memory_search", { query: "passport" });
  expect(await search()).toBe("There are no notes yet.");

  writeFiles(chat.workspace, { "memory/trips/a.md": "# Food\nRice.\n# Papers\nThe passport is upstairs." });
  expect(await search()).toBe("memory/trips/a.md:3\n# Papers\nThe passport is upstairs.");
  writeFiles(chat.workspace, { "memory/trips/a.md": "The passport is lost." });
  expect(await search()).toBe("memory/trips/a.md:1\nThe passport is lost.");
  rmSync(join(chat.workspace, "memory/trips/a.md"));
  writeFiles(chat.workspace, { "MEMORY.md": "Rice.", "memory.md": "passport" });
  expect(await search()).toBe("Nothing found. Try other words.");
});

test("memory_get reads only notes, within the agent's limits", async () => {
  const chat = await startBot({
    files: { "memory/a.md": "line\n".repeat(500), "TOOLS.md": "no note" },
    config: {
      agents: {
        defaults: { contextLimits: { memoryGetDefaultLines: 9, memoryGetMaxChars: 300 } },
        list: [{ id: "main", contextLimits: { memoryGetDefaultLines: 2 } }],
      },
    },
  });
  const get = (input) => callTool(chat, "memory_get", input);
  expect(await get({ path: "memory/a.md", offset: 5 })).toBe("line\nline\n[More follows: use offset 7.]");
  expect(await get({ path: "memory/a.md", limit: 400 })).toBe(`${"line\n".repeat(40)}[More follows: use offset 41.]`);
  expect(await get({ path: "memory/../TOOLS.md" })).toContain("is not a note");
});

test("a conversation's first turn gets the recent notes, once and within the limits", async () => {
  const files = {
    [`memory/${day(0)}.md`]: `TODAY ${"x".repeat(3000)}`,
    [`memory/${day(1)}-trip.md`]: `YESTERDAY ${"y".repeat(3000)}`,
    [`memory/${day(2)}.md`]: "OLDER",
  };
  const chat = await startBot({ files, config: defaults({ startupContext: { maxTotalChars: 2000 } }) });
  const said = async () => {
    await chat.say("hi");
    return chat.lastRequest().said;
  };

  const first = await said();
  expect(first).toMatch(/> TODAY x{1193}…\n.*\n> YESTERDAY y+…\nhi$/);
  expect(first).toHaveLength(2000 + "\nhi".length);
  await chat.restart();
  expect(await said()).toBe("hi");
  await chat.say("/new");
  expect(await said()).toContain("TODAY");

  await chat.restart(defaults({ startupContext: { enabled: false } }));
  await chat.say("/new");
  expect(await said()).toBe("hi");
});

test("Active Memory adds what bears on the message, once, and says so under /trace", async () => {
  const files = { "memory/pets.md": "The dog is called Rex.", "memory/work.md": "Invoices go out on Monday." };
  const chat = await startBot({ files, config: defaults({ activeMemory: { timeoutMs: 60_000 } }) });
  const traced = async (text) => (await chat.say(text)).at(-1);
  await chat.say("/trace on");

  expect(await traced("What is my dog's name?")).toMatch(
    /^🔎 Active Memory: recalled 22 characters from memory\/pets.md \(\d+ ms\)$/,
  );
  expect(chat.lastRequest().said).toMatch(/^\[Recalled .*pets.md", line 1\]\n> The dog is called Rex.\nWhat/);
  expect(await traced("And the dog?")).toContain("found nothing new (");
  expect(await traced("Write a long poem about rain, wind, snow and Monday")).toContain("found nothing (");
  expect(chat.model.requests).toHaveLength(3);

  await chat.restart(defaults({ activeMemory: { enabled: false } }));
  expect(await chat.say("invoices?")).toEqual(["echo: invoices?"]);
});

test("nobody's memory reaches another person, a group or a guest", async () => {
  const telegram = { groups: { "-1": {}, "-2": {} }, dmPolicy: "open", allowFrom: ["*"] };
  const config = { channels: { telegram }, ...defaults({ activeMemory: { timeoutMs: 60_000 } }) };
  const chat = await startBot({ config });
  const direct = (from) => ({ root: spaceOf(chat, "direct", from), options: { from } });
  const group = (id) => ({ root: spaceOf(chat, "group", id), options: { from: OWNER, chat: { id, type: "group" } } });
  const places = [
    { root: chat.workspace, options: { from: OWNER } },
    ...[MEMBER, OTHER_MEMBER, STRANGER].map(direct),
    ...[-1, -2].map(group),
  ];

  for (const [i, { root }] of places.entries()) {
    writeFiles(root, {
      "MEMORY.md": `lasting KEPT${i}a`,
      [`memory/${day(0)}.md`]: `recent KEPT${i}b`,
      "memory/old.md": `locker KEPT${i}c`,
      "memory/older.md": `drawer KEPT${i}d`,
    });
  }

  for (const [i, { root, options }] of places.entries()) {
    const other = places.at(i - 1).root;
    symlinkSync(join(other, "memory/old.md"), join(root, `memory/${day(0)}-link.md`));
    symlinkSync(join(other, "memory"), join(root, "memory/folder"));

    await chat.say(options.chat ? "@test_bot locker" : "locker", options);
    await callTool(chat, "memory_search", { query: "drawer locker recent lasting", limit: 20 }, options);
    for (const path of [join(other, "MEMORY.md"), "memory/folder/old.md", `memory/${day(0)}-link.md`]) {
      expect(await callTool(chat, "memory_get", { path }, options)).toMatch(/^Error/);
    }
    const seen = new Set(sentIn(chat.lastRequest()).match(/KEPT\w+/g));
    expect([...seen]).toEqual(["a", "b", "c", "d"].map((kind) => `KEPT${i}${kind}`));
  }
});

test("a memory folder that is a link to someone else's holds nothing", async () => {
  const chat = await startBot({ files: { [`memory/${day(0)}.md`]: "locker KEPT" } });
  const root = spaceOf(chat, "direct", MEMBER);
  mkdirSync(root, { recursive: true });
  symlinkSync(join(chat.workspace, "memory"), join(root, "memory"));

  expect(await callTool(chat, "memory_search", { query: "locker" }, { from: MEMBER })).toBe("There are no notes yet.");
  expect(sentIn(chat.lastRequest())).not.toContain("KEPT");
});

test("a plugin sees the conversation's own memory, and what the model already has", async () => {
  const seen = [];
  const setup = (api) =>
    api.beforeTurn(async ({ memory, isInContext, cause, agentId }) => {
      const { hits } = await memory.search("locker");
      seen.push([cause, agentId, memory.hasNotes, hits.map(({ text }) => text), isInContext("Be kind")]);
    });
  const files = { "SOUL.md": "Be kind.", "memory/a.md": "locker 12" };
  const chat = await startBot({ files, plugins: [{ name: "Own", setup }] });
  await chat.say("hi");
  await chat.say("hi", { from: MEMBER });

  expect(seen).toEqual([
    ["chat", "main", true, ["locker 12"], true],
    ["chat", "main", false, [], true],
  ]);
});
