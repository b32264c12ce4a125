import { hostname } from "node:os";
import { expect, test } from "vitest";
import { listSkills } from "../../src/agent/context/skills.js";
import { CODEX, startWith } from "../runtimes/support.js";
import { startBot } from "../support/bot.js";
import { writeFiles } from "../support/scratch.js";
import { MEMBER } from "../support/world.js";
import { callTool, day, defaults, sentIn, skill, systemOf, utf16 } from "./support.js";

async function promptOf(chat, options) {
  await chat.say("hi", options);
  return systemOf(chat.lastRequest());
}

test("the first request is small, and only the owner's tells of the host", async () => {
  const chat = await startBot();
  expect(await promptOf(chat)).toContain(`on ${hostname()} (`);
  expect(Buffer.byteLength(sentIn(chat.lastRequest()))).toBeLessThanOrEqual(7000);

  const members = await promptOf(chat, { from: MEMBER });
  for (const fact of [`on ${hostname()} (`, chat.folder, "natter doctor"]) expect(members).not.toContain(fact);
});

test("the model is told what each of its tools does, and of none that it lacks", async () => {
  const chat = await startBot({ config: { tools: { deny: ["memory_search"] } } });
  await chat.say("hi", { from: MEMBER });
  const { tools } = chat.lastRequest().body;

  expect(tools.map((tool) => tool.function.name)).toContain("read");
  expect(tools.filter((tool) => !tool.function.description)).toEqual([]);
  expect(sentIn(chat.lastRequest())).not.toMatch(/memory_search|\bexec\b/);
});

test("over 200 turns with tools, level changes and restarts, each request begins with the one before", async () => {
  const files = {
    "SOUL.md": "Be kind.",
    "skills/tea/SKILL.md": skill("tea", "Makes tea."),
    [`memory/${day(0)}.md`]: "The kettle is blue.",
  };
  const chat = await startBot({ files });
  const levels = ["/think high", "/verbose on", "/think off", "/reasoning on", "/trace on", "/usage full"];

  for (let i = 0; i < 200; i += 1) {
    if (i % 70 === 69) await chat.restart();
    if (i % 11 === 0) await chat.say(levels[(i / 11) % levels.length]);
    if (i % 25 === 0) writeFiles(chat.workspace, { [`memory/${i}.md`]: `Turn ${i} was about oolong.` });
    if (i % 7 === 0) await callTool(chat, "memory_search", { query: "kettle" });
    else await chat.say(i % 5 === 0 ? `/think low turn ${i}` : `turn ${i}`);
  }

  const requests = chat.model.requests.map(({ body }) => JSON.stringify([body.tools, ...body.messages]).slice(0, -1));
  expect(requests).toHaveLength(229);
  expect(requests.at(-1)).toContain("Recalled from your note");
  expect(requests.findIndex((request, i) => i > 0 && !request.startsWith(requests[i - 1]))).toBe(-1);
}, 120_000);

test("workspace files load as people save them, and an edit shows in the next turn", async () => {
  const files = {
    "AGENTS.md": "\uFEFFone\r\ntwo\0\r\n",
    "SOUL.md": utf16("مهربان باش"),
    "TOOLS.md": " \n",
    "USER.md/inner": "a folder",
    "memory.md": "LOWER-CASE",
  };
  const chat = await startBot({ files });
  expect((await promptOf(chat)).split("\n\n## ").slice(1)).toEqual([
    "AGENTS.md\none\ntwo",
    "SOUL.md\nمهربان باش",
    "USER.md\n[USER.md could not be read.]",
  ]);

  for (const word of ["aaa", "bbb"]) {
    writeFiles(chat.workspace, { "AGENTS.md": word });
    expect(await promptOf(chat)).toContain(`## AGENTS.md\n${word}`);
  }
});

test("a file, a skill or a note in an old code page is not guessed at, and is named", async () => {
  const latin1 = (text) => Buffer.from(text, "latin1");
  const files = {
    "SOUL.md": latin1("café"),
    "skills/a/SKILL.md": latin1(skill("a", "thé")),
    "memory/old.md": latin1("José"),
  };
  const chat = await startBot({ files });
  expect(await promptOf(chat)).toMatch(/## SOUL.md\n\[.*UTF-8\.\]\ncaf\uFFFD$/);
  expect(await callTool(chat, "memory_search", { query: "José" })).toMatch(/memory\/old\.md cannot be read\. .* UTF-8/);
  const named = chat.logs.flatMap(({ msg }) => /^Some characters of (.*) in /.exec(msg)?.[1] ?? []);
  expect(named).toEqual(["SOUL.md", "the skill a"]);

  writeFiles(chat.workspace, { "memory/old.md": "José" });
  expect(await callTool(chat, "memory_search", { query: "José" })).toBe("memory/old.md:1\nJosé");
});

test("files are cut at their own cap and at the total, with a marker", async () => {
  const chat = await startBot({
    files: { "AGENTS.md": "a".repeat(5_000_000), "SOUL.md": "😀".repeat(50), "USER.md": "user" },
    config: defaults({ bootstrapMaxChars: 10, bootstrapTotalMaxChars: 14 }),
  });
  expect(await promptOf(chat)).toMatch(/\na{10}\n\[AGENTS.md is cut.*\n😀😀\n\[SOUL.md is cut.*\[USER.md is cut/s);
});

test("BOOTSTRAP.md is for the owner, until there is a memory", async () => {
  const chat = await startBot({ files: { "BOOTSTRAP.md": "Ask my name.", "MEMORY.md": "" } });
  expect(await promptOf(chat)).toContain("Ask my name.");
  expect(await promptOf(chat, { from: MEMBER })).not.toContain("BOOTSTRAP");
  writeFiles(chat.workspace, { "MEMORY.md": "She is Mina." });
  expect(await promptOf(chat)).not.toContain("BOOTSTRAP");
});

test("skills are listed for everyone, and a broken one is named once and skipped", async () => {
  const files = {
    "skills/a/SKILL.md": `\uFEFF${skill("a", "Use when: tea is wanted").replaceAll("\n", "\r\n")}`,
    "skills/b/SKILL.md": utf16("---\ndescription:\u00A0>\n  چای\n  دم کن\n---\nبجوشان"),
    "skills/empty/SKILL.md": "",
    "skills/mute/SKILL.md": "---\nname: mute\n---",
    "skills/torn/SKILL.md": "---\nname: [torn\ndescription: x\n---",
    "skills/README.md": "Not a skill.",
  };
  const chat = await startBot({ files });
  for (const options of [{}, { from: MEMBER }]) {
    expect((await promptOf(chat, options)).match(/^- .*/gm)).toEqual([
      "- a (skills/a/SKILL.md): Use when: tea is wanted",
      "- b (skills/b/SKILL.md): چای دم کن",
    ]);
  }
  expect(await callTool(chat, "read", { path: "skills/b/SKILL.md" }, { from: MEMBER })).toContain("بجوشان");
  const named = chat.logs.flatMap(({ msg }) => /^Skipped the skill .*skills\/(\w+)\//.exec(msg)?.[1] ?? []);
  expect(named).toEqual(["empty", "mute", "torn"]);

  writeFiles(chat.workspace, { "skills/c/SKILL.md": skill("c", "New.") });
  expect(await promptOf(chat)).toContain("- c (");
  writeFiles(chat.workspace, { "skills/mute/SKILL.md": skill("mute", "Mended.") });
  await expect.poll(() => promptOf(chat), { interval: 300 }).toContain("Mended.");

  const [detail] = await chat.say("/context detail");
  expect(detail).toMatch(/\(4 skills\)\n {2}a: \d+\n.*torn\/SKILL.md is broken.*memory_search: \d+/s);
  expect((await chat.say("/context list"))[0]).not.toContain("memory_search");
});

test("at any cap the skills fit, and descriptions go before a skill does", () => {
  const skills = Array.from({ length: 20 }, (_, i) => ({ name: `s${i}`, path: `p${i}`, description: "#".repeat(400) }));
  for (let maxChars = 1; maxChars < 9000; maxChars += 37) {
    const { text, dropped } = listSkills(skills, maxChars);
    expect(text.length).toBeLessThanOrEqual(maxChars);
    expect(dropped > 0).toBe(maxChars < 219);
    if (dropped > 0) expect(text).not.toContain("#");
  }
});

test("an agent's cap on skills overrides the general one", async () => {
  const files = { "skills/a/SKILL.md": skill("a", "x".repeat(400)) };
  const chat = await startBot({ files, config: { skills: { limits: { maxSkillsPromptChars: 80 } } } });
  expect(await promptOf(chat)).toMatch(/: x{49}…$/);
  await chat.restart({ agents: { list: [{ id: "main", skillsLimits: { maxSkillsPromptChars: 500 } }] } });
  expect(await promptOf(chat)).toMatch(/: x{400}$/);
});

test("Codex gets the skills on each turn, and a pointer for MEMORY.md unless memory search is denied", async () => {
  const files = { "MEMORY.md": "REMEMBERED", "skills/a/SKILL.md": skill("a", "First.") };
  const { chat, program } = await startWith(CODEX, { files });
  const told = async () => {
    await chat.say("hi");
    return JSON.stringify(program.lastRun());
  };

  const first = await told();
  expect(first).toMatch(/First\..*Read MEMORY.md/);
  expect(first).not.toMatch(/REMEMBERED|memory_search/);
  writeFiles(chat.workspace, { "skills/b/SKILL.md": skill("b", "Second.") });
  expect(await told()).toContain("Second.");
  await chat.restart({ tools: { deny: ["memory_search"] } });
  expect(await told()).toContain("REMEMBERED");
});
