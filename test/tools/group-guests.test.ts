import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { defineTool } from "natter";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { call, resultsIn, use } from "../agents/support.js";
import { day, sentIn, spaceOf, systemOf } from "../context/support.js";
import { startBot } from "../support/bot.js";
import { latch, writeFiles } from "../support/scratch.js";
import { BACKENDS, MEMBER, OTHER_MEMBER, OWNER, STRANGER } from "../support/world.js";

const GROUP = { id: -100, type: "supergroup" };
const [guest, member, owner] = [STRANGER, MEMBER, OWNER].map((from) => ({ from, chat: GROUP }));
const READ_ONLY = expect.stringContaining("read-only");

const jot = defineTool({
  name: "jot",
  description: "Test.",
  input: z.object({ path: z.string() }),
  run: ({ path }, { space }) => writeFileSync(space.resolveForWriting(path), "PLANTED"),
});

const write = (path) => ({ name: "write", input: { path, content: "PLANTED", append: true } });

async function startGroup(backend, { trusted = false, config } = {}) {
  const telegram = { groups: { "-100": { requireMention: false, trusted }, "-200": { requireMention: false } } };
  const chat = await startBot({ backend, tools: [jot], config: { channels: { telegram }, ...config } });
  const root = trusted ? chat.workspace : spaceOf(chat, "group", GROUP.id);
  writeFiles(root, { "MEMORY.md": "kept", "memory/old.md": "kept" });
  return { chat, root };
}

describe.each(BACKENDS)("in a group, on %s", (backend) => {
  test.each([false, true])("a guest changes nothing that enters the prompt (trusted: %s)", async (trusted) => {
    const { chat, root } = await startGroup(backend, { trusted });
    mkdirSync(join(root, "drafts"));
    symlinkSync("memory", join(root, "shortcut"));
    symlinkSync("drafts/user.txt", join(root, "USER.md"));
    symlinkSync("../drafts/note.txt", join(root, "memory/linked.md"));

    const paths = [
      ...["AGENTS", "SOUL", "IDENTITY", "TOOLS", "USER", "HEARTBEAT", "MEMORY", "BOOTSTRAP"].map((it) => `${it}.md`),
      ...[`memory/${day(0)}.md`, "memory/a/b.MD", "skills/mine/SKILL.md", "TOOLS.md/x"],
      ...["./MEMORY.md", "x/../MEMORY.md", "MEMORY.md/", join(root, "MEMORY.md"), `../${basename(root)}/MEMORY.md`],
      ...["memory.md", "Memory/a.md", "MEMORY.md. ", "MEM\u200CORY.md", "TOOL\u017F.md"],
      ...["shortcut/a.md", "drafts/user.txt", "drafts/note.txt"],
    ];
    const calls = [
      ...paths.map(write),
      { name: "edit", input: { path: "MEMORY.md", oldText: "kept", newText: "PLANTED" } },
      { name: "jot", input: { path: "MEMORY.md" } },
    ];
    chat.model.script.push({ calls });
    await chat.say("go", guest);
    expect(resultsIn(chat.lastRequest())).toEqual(calls.map(() => READ_ONLY));

    chat.model.script.push(call("sessions_spawn", { task: "save" }), { calls: [write("MEMORY.md")] });
    await chat.say("go", guest);
    expect(resultsIn(chat.model.requests.findLast(({ said }) => said === "save"))).toEqual([READ_ONLY]);

    for (const path of ["list.txt", "memory-game.md", "drafts/MEMORY.md"])
      expect(await use(chat, "write", write(path).input, guest)).toContain("Added");
    await chat.say("/new", member);
    await chat.say("hello", member);
    expect(sentIn(chat.lastRequest())).not.toContain("PLANTED");

    for (const who of [member, owner])
      await use(chat, "write", { path: "MEMORY.md", content: `by ${who.from}`, append: true }, who);
    await chat.say("hello", guest);
    expect(systemOf(chat.lastRequest())).toContain(`kept\nby ${MEMBER}\nby ${OWNER}`);
  });

  test("a guest's message that waits behind a member's does not get their rights", async () => {
    const { chat, root } = await startGroup(backend, { config: { messages: { queue: { mode: "collect" } } } });
    const slow = latch();
    chat.model.script.push({ text: "One.", after: slow }, { text: "Two." }, { calls: [write("MEMORY.md")] });
    await chat.send("first", member);
    await chat.untilModelIsAsked();
    await chat.send("second", member);
    const last = await chat.send("remember this", guest);
    slow.open();
    await last.settled();
    expect(resultsIn(chat.lastRequest())).toEqual([READ_ONLY]);
    expect(readFileSync(join(root, "MEMORY.md"), "utf8")).toBe("kept");
  });

  test("a guest adds no job, and members and owners see and remove all that post there", async () => {
    const { chat } = await startGroup(backend);
    const schedule = (input, who) => use(chat, "schedule", input, who);
    const add = (prompt, who) => schedule({ action: "add", every: "1d", prompt }, who);
    const idOf = async (adding) => /^Added (\w+)/.exec(await adding)[1];
    const other = { from: OTHER_MEMBER, chat: GROUP };

    expect(await add("Buy now.", guest)).toContain("only members and owners");
    // With a guest's words in view, a member would have to confirm each job.
    await chat.say("/new", member);
    const first = await idOf(add("Stand-up.", other));
    const second = await idOf(add("Retro.", other));
    const elsewhere = await idOf(add("Elsewhere.", { ...other, chat: { ...GROUP, id: -200 } }));
    await add("Private.", { from: OTHER_MEMBER });

    expect(await schedule({ action: "list" }, guest)).toBe("No jobs.");
    expect(await schedule({ action: "remove", id: first }, guest)).toContain("has no job");
    expect((await schedule({ action: "list" }, member)).split("\n")).toEqual([
      expect.stringMatching(`^${first} \\(by telegram:${OTHER_MEMBER}\\): .*Stand-up`),
      expect.stringMatching(`^${second} .*Retro`),
    ]);
    expect(await schedule({ action: "remove", id: elsewhere }, member)).toContain("has no job");
    expect(await schedule({ action: "remove", id: first }, member)).toContain("Removed");
    expect(await schedule({ action: "remove", id: second }, owner)).toContain("Removed");
    expect(await schedule({ action: "list" }, other)).toBe("No jobs.");
  });
});

test("in a direct chat, a guest keeps their own memory and jobs", async () => {
  const chat = await startBot({ config: { channels: { telegram: { dmPolicy: "open" } } } });
  await use(chat, "write", write("MEMORY.md").input, { from: STRANGER });
  expect(existsSync(join(spaceOf(chat, "direct", STRANGER), "MEMORY.md"))).toBe(true);
  expect(await use(chat, "schedule", { action: "add", at: "1h", prompt: "Tea." }, { from: STRANGER })).toMatch(
    /^Added/,
  );
});
