import { expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { readLines } from "../support/ledger.js";
import { latch } from "../support/scratch.js";
import { DAY, HOUR, MINUTE, startClockwork } from "./clockwork.js";

const ann = { from: "ann" };
const add = (when, prompt = "Say: tea time.") => ({ action: "add", prompt, ...when });
const idIn = (confirmation) => /^Added (\w+)/.exec(confirmation)[1];

async function start(options) {
  const bot = await startClockwork({ heartbeat: { every: 0 }, ...options });
  bot.model.respond = () => ({ text: "Tea time." });
  return bot;
}

test("a reminder names its zone, survives a restart, comes once to its own chat and can be answered", async () => {
  const config = { agents: { defaults: { userTimezone: "Asia/Tehran" } } };
  const bot = await start({ config, files: { "MEMORY.md": "The owner's secret." } });
  expect(await bot.useTool(add({ at: "2027-06-01T21:00" }), ann)).toContain("once, at 2027-06-01 21:00 (Asia/Tehran)");
  await bot.restart();
  await bot.pass(2 * DAY);

  expect([bot.times().slice(2), bot.sent]).toEqual([["06-01T17:30"], ["ann: Tea time."]]);
  expect(bot.model.requests.at(-1).system).not.toContain("secret");
  expect(await bot.schedules()).toEqual([]);
  expect((await readLines(bot.store, "2027-06-01")).find(({ cause }) => cause === "job").spend.calls).toBe(1);
  await bot.say("Which tea?", ann);
  expect(bot.lastPrompt()).toContain("Tea time.");
});

test("a person sees and removes their own jobs, and in a group only those made there", async () => {
  const bot = await start();
  const inGroup = { ...ann, group: "team" };
  const own = idIn(await bot.useTool(add({ every: "1h" }, "Private."), ann));
  const shared = idIn(await bot.useTool(add({ cron: "0 10 * * *" }, "Stand-up."), inGroup));

  expect(await bot.useTool({ action: "list" }, ann)).toMatch(/Private\.\n.*Stand-up\.$/);
  expect(await bot.useTool({ action: "list" }, inGroup)).toMatch(new RegExp(`^${shared}.*Stand-up\\.$`));
  for (const other of [{ from: "guest", group: "team" }, { from: "bob" }, { from: "owner" }]) {
    expect(await bot.useTool({ action: "list" }, other)).toBe("No jobs.");
    expect(await bot.useTool({ action: "remove", id: shared }, other)).toContain("has no job");
  }

  expect(await bot.useTool({ action: "remove", id: own }, ann)).toBe(`Removed ${own}.`);
  bot.sent.length = 0;
  await bot.pass(3 * HOUR);
  expect(bot.sent).toEqual(["team: Tea time."]);
});

test("a job has the rights that its creator has when it fires", async () => {
  const owners = (...ownerAllowFrom) => ({ commands: { ownerAllowFrom } });
  const bot = await start({ config: owners("desk:ann"), files: { "MEMORY.md": "The owner's secret." } });
  await bot.useTool(add({ every: "1h" }), ann);
  await bot.pass(HOUR);
  expect(bot.model.requests.at(-1).system).toContain("secret");

  await bot.restart(owners());
  await bot.pass(HOUR);
  expect(bot.model.requests.at(-1).system).not.toContain("secret");

  await bot.restart({ ...owners(), desk: { allowFrom: [] } });
  await bot.pass(DAY);
  expect(bot.times().slice(2)).toEqual(["06-01T09:00", "06-01T10:00"]);
});

test("bad input and too many or too frequent jobs are refused with the cause", async () => {
  const bot = await start({ config: { schedules: { maxJobs: 1 } } });
  const refusals = [
    [{ every: "often" }, '"often" is not a length of time'],
    [{ every: "0m" }, "longer than zero"],
    [{ every: "5m" }, "at least 30m apart, not 5m"],
    [{ cron: "0,1 9 1 1 *" }, "at least 30m apart, not 1m"],
    [{ cron: "61 * * * *" }, "Invalid value for minute: 61"],
    [{ cron: "0 0 30 2 *" }, "never comes"],
    [{ at: "nine" }, '"nine" is not a time'],
    [{ at: "2027-02-30T09:00" }, "not a date and time that exists"],
    [{ at: "2027-06-01T07:00" }, "has passed. It is now 2027-06-01 08:00 in UTC"],
    [{ at: "1h", timeZone: "Mars/Base" }, '"Mars/Base" is not a time zone'],
    [{ at: "1h", every: "1h" }, "exactly one of"],
    [{ at: "1h", prompt: " " }, "needs a prompt"],
  ];
  for (const [when, cause] of refusals) expect(await bot.useTool(add(when), ann)).toContain(cause);
  expect(await bot.schedules()).toEqual([]);

  await bot.useTool(add({ at: "1h" }), ann);
  expect(await bot.useTool(add({ at: "2h" }), { ...ann, group: "team" })).toContain("The limit is 1");
  expect(await bot.useTool(add({ every: "5m" }))).toContain("Added");
});

test("a job cannot make another", async () => {
  const bot = await start();
  await bot.useTool(add({ at: "1m" }), ann);
  bot.model.script.push({ call: add({ at: "1m" }) });
  await bot.pass(HOUR);
  expect(bot.lastPrompt()).toContain("A scheduled run cannot add jobs");
  expect(bot.sent).toHaveLength(1);
});

test.each(["collect", "interrupt"])("a job waits its turn in a busy session in %s mode, and keeps it", async (mode) => {
  const bot = await start({ config: { messages: { queue: { mode } } } });
  await bot.useTool(add({ at: "1m" }), ann);
  const slow = latch();
  bot.model.script.push({ text: "NO_REPLY", after: slow }, { text: "Tea time." }, { text: "Yes." });
  await bot.send("first", ann);
  await bot.until(() => bot.model.requests.length === 3);
  await bot.pass(MINUTE, { busy: true });
  await bot.send("second", ann);
  slow.open();
  await bot.settle();
  expect(bot.sent).toEqual(["ann: Tea time.", "ann: Yes."]);
});

test("when the model fails, the person is told once, with what the job said", async () => {
  const bot = await start();
  await bot.useTool(add({ every: "1h" }), ann);
  bot.model.respond = () => ({ fail: "bad_credentials" });
  await bot.pass(8 * HOUR);
  expect(bot.times().slice(2)).toHaveLength(4);
  expect(bot.sent).toEqual([`ann: ${en.schedule.jobFailed("Say: tea time.")}\n${en.failure.bad_credentials}`]);
});

test("/stop spares a reminder that is waiting, does not count it as dropped, and ends it only once it runs", async () => {
  const bot = await start();
  for (const prompt of ["Say: pill.", "Say: tea."]) await bot.useTool(add({ at: "1m" }, prompt), ann);
  bot.model.script.push({ after: latch() }, { after: latch() });
  await bot.send("a long task", ann);
  await bot.until(() => bot.model.requests.length === 5);
  await bot.pass(MINUTE, { busy: true });
  await bot.send("a queued message", ann);

  await bot.send("/stop", ann);
  await bot.until(() => bot.model.requests.length === 6);
  await bot.say("/stop", ann);
  const { stopped, dropped } = en.session;
  expect(bot.sent).toEqual([`ann: ${stopped} ${dropped(1)}`, `ann: ${stopped}`, "ann: Tea time."]);
  expect(bot.model.requests).toHaveLength(7);
});

test("a job made in one thread of a group is listed and removed from another", async () => {
  const bot = await start();
  const inThread = (threadId) => ({ ...ann, group: "team", threadId });
  const id = idIn(await bot.useTool(add({ every: "1h" }), inThread("1")));
  expect(await bot.useTool({ action: "list" }, inThread("2"))).toContain(id);
  expect(await bot.useTool({ action: "remove", id }, inThread("3"))).toBe(`Removed ${id}.`);
});

test("a job in a group changes its memory only while its creator is a member", async () => {
  const bot = await start();
  await bot.useTool(add({ every: "1h" }), { ...ann, group: "team" });
  const remember = async () => {
    bot.model.script.push({ call: { name: "write", path: "MEMORY.md", content: "Tea.", append: true } });
    await bot.pass(HOUR);
    return bot.model.requests.at(-1).messages.at(-1).text;
  };
  expect(await remember()).toContain("Added");
  await bot.restart({ desk: { allowFrom: [] } });
  expect(await remember()).toContain("read-only");
});
