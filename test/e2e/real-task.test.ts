import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { createWorld } from "../support/world.js";

const SKILL =
  "---\nname: report\ndescription: Write the weekly report.\n---\nWrite report.txt, then count its words.\n";
const call = (name, input) => ({ calls: [{ name, input }] });

const STARTS = {
  skill: "📖 Read: skills/report/SKILL.md",
  report: expect.stringMatching(/ Write: report\.txt$/),
  count: expect.stringMatching(/^🛠️ Exec: /),
  note: expect.stringMatching(/ Write: memory\/reports\.md$/),
};
const output = (text) => expect.stringMatching(new RegExp(`^\\S+ \\w+\\n\\n.*${text}`, "s"));

test.each([
  ["off", [], []],
  ["on", [STARTS.skill, STARTS.report], [STARTS.count, STARTS.note]],
  [
    "full",
    [STARTS.skill, output("count its words"), STARTS.report, output("report.txt")],
    [STARTS.count, output("3 report.txt"), STARTS.note, output("reports.md")],
  ],
])(
  "at verbose %s, a task uses a skill, a file, an approved command and a note that outlives it",
  async (level, before, after) => {
    const chat = await startBot({ files: { "skills/report/SKILL.md": SKILL }, env: { PATH: process.env.PATH } });
    await chat.say(`/verbose ${level}`);
    chat.model.script.push(
      call("read", { path: "skills/report/SKILL.md" }),
      call("write", { path: "report.txt", content: "all went well\n" }),
      call("exec", { command: "wc -w report.txt" }),
      call("write", { path: "memory/reports.md", content: "The zeppelin report has three words.\n" }),
      { text: "Three words." },
    );

    expect(await chat.say("do the report")).toEqual([...before, expect.stringContaining("wc -w report.txt")]);
    expect(chat.model.requests[0].body.messages[0].content).toContain("Write the weekly report.");
    expect((await chat.say("/approve")).slice(1)).toEqual([...after, "Three words."]);
    expect(readFileSync(join(chat.workspace, "report.txt"), "utf8")).toBe("all went well\n");

    await chat.say("/new");
    await chat.restart();
    await chat.say("how long was the zeppelin report?");
    const { messages } = chat.lastRequest().body;
    expect(messages).toHaveLength(2);
    expect(messages[1].content).toContain("The zeppelin report has three words.");
  },
);

test("an owner's first request, with every tool, is at most 7,000 bytes", async () => {
  const chat = await startBot();
  await chat.say("hi");
  const { body } = chat.lastRequest();
  expect(body.tools.length).toBeGreaterThanOrEqual(10);
  expect(Buffer.byteLength(JSON.stringify(body))).toBeLessThanOrEqual(7000);
});

test("the doctor names a broken skill, and merges a lower-case memory.md without loss", async () => {
  const world = await createWorld({ files: { "skills/bad/SKILL.md": "no front matter", "memory.md": "Likes tea.\n" } });
  const { stdout } = await spawnIn(world, ["doctor", "--fix"]).ended;
  expect(stdout).toMatch(/skills\/bad\/SKILL\.md is skipped.*merged memory\.md/s);
  expect(readFileSync(join(world.workspace, "MEMORY.md"), "utf8")).toContain("Likes tea.");
});
