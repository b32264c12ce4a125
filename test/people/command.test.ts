import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { sessionOf, startDesk, TEAM_SESSION, team, tracesOf } from "./support.js";

const natter = (bot, ...args) => spawnIn(bot, args).ended;

test("an export holds a person's own data, and nothing of anybody else's", async () => {
  const bot = await startDesk();
  for (const who of ["ann", "bob"]) {
    bot.model.script.push(
      { call: "write", input: { path: "memory/آلو.md", content: `${who}'s note` } },
      { call: "schedule", input: { action: "add", prompt: `${who}'s job`, at: "2099-01-01T09:00" } },
      { text: `${who}'s answer` },
    );
    await bot.say(who, `${who}'s question`);
    await bot.send(who, `${who}'s aside`, { ...team, addressed: false });
    await bot.storage({ person: `desk:${who}` }).set("note", `${who}'s value`);
  }
  bot.model.script.push({ text: "As bob said." });
  const quote = { text: "bob's words", senderId: "bob" };
  await bot.say("ann", "ann's line", { ...team, quote, attachments: [{ ref: "ann's file", name: "a.txt" }] });

  const spaces = join(bot.stateDir, "spaces");
  const [own, other] = ["ann", "bob"].map((who) => readdirSync(spaces).find((name) => name.includes(who)));
  symlinkSync(join(spaces, other), join(spaces, own, "link"));
  const large = randomBytes(1_500_000).toString("hex");
  writeFileSync(join(spaces, own, "large.txt"), large);

  const file = join(bot.folder, "ann.zip");
  expect(await natter(bot, "people", "export", "desk:ann", file)).toMatchObject({ code: 0 });
  const entries = Object.entries(unzipSync(readFileSync(file))).map(([path, bytes]) => [path, strFromU8(bytes)]);
  const { [`notes/${own}/large.txt`]: exported, ...rest } = Object.fromEntries(entries);
  expect(exported === large).toBe(true);
  expect(rest).toEqual({
    "README.txt": expect.stringContaining("ann by name (desk:ann)"),
    "conversations/1-main-desk-default-direct-ann.txt": expect.stringMatching(
      /^You, .*\n {2}ann's question\n\nBot, .*\n {2}ann's answer\n$/,
    ),
    "groups/1-desk-default-team.txt": expect.stringMatching(/^You, .*\n {2}ann's aside\n\nYou, .*\n {2}ann's line\n$/),
    [`notes/${own}/memory/آلو.md`]: "ann's note",
    [Object.keys(rest).find((path) => path.startsWith("files/"))]: "ann's file",
    "jobs.txt": expect.stringContaining("ann's job"),
    "usage.csv": expect.stringContaining("scripted/model,main,none,chat,3,300,30"),
    "stored.json": expect.stringContaining("ann's value"),
  });
  expect(JSON.stringify(rest)).not.toContain("bob");

  expect((await natter(bot, "people", "export", "desk:ann", file)).stderr).toContain("already exists");
  expect((await natter(bot, "people", "export", "desk:eve", `${file}2`)).stderr).toContain("Nothing is stored");
  expect([existsSync(file), existsSync(`${file}2`)]).toEqual([true, false]);
});

test("people are listed by name, page by page", async () => {
  const bot = await startDesk();
  for (const who of ["gus", "ann", "bob"]) await bot.say(who, "hello", team);
  const list = (params) => bot.call("people.list", params);
  const [ann, bob, gus] = ["ann", "bob", "gus"].map((who) => ({ person: `desk:${who}`, name: `${who} by name` }));

  expect(await list({ limit: 2 })).toMatchObject({ people: [ann, bob], next: 2 });
  expect(await list({ from: 2 })).toMatchObject({ people: [gus] });
  expect(await list({ search: "NAME gus" })).toMatchObject({ people: [gus] });
  expect(await list({ search: "name", limit: 1 })).toMatchObject({ people: [ann], next: 1 });
  await expect(bot.call("people.erase", { person: "ann" })).rejects.toThrow("must name the channel and the id");
});

test("the commands work with no bot running, and erasing needs --yes", async () => {
  const bot = await startDesk();
  await bot.say("ann", "SECRETWORD", team);
  await bot.say("bob", "hello");
  await bot.stop();
  bot.config.agents.defaults.model = "mock/smart";

  expect((await natter(bot, "people", "show", "desk:ann")).stdout).toContain(`Shared sessions:\n  ${TEAM_SESSION}`);
  expect((await natter(bot, "people", "erase", "desk:ann")).stderr).toContain("add --yes");
  expect(await tracesOf("SECRETWORD", bot)).not.toEqual([]);

  expect((await natter(bot, "people", "erase", "desk:ann", "--yes")).stdout).toContain(`The session ${TEAM_SESSION}`);
  expect(await tracesOf("SECRETWORD", bot)).toEqual([]);
  expect((await natter(bot, "people")).stdout).toBe("desk:bob (bob by name)\n");
  expect((await natter(bot, "sessions", "delete", sessionOf("bob"))).stdout).toContain("Deleted");
});
