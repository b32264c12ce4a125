import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Catalog } from "../../src/base/texts/catalog.js";
import { en } from "../../src/base/texts/en.js";
import { DEFAULT_PROMPT } from "../../src/chat/schedule/heartbeat.js";
import { approvePairing, listRequests, revokePairing } from "../../src/state/pairing/pairing.js";
import { readHistory } from "../../src/state/sessions/history.js";
import { loadSession } from "../../src/state/sessions/session.js";
import { readTranscript } from "../../src/state/sessions/transcript.js";
import { readLines } from "../support/ledger.js";
import { latch } from "../support/scratch.js";
import { DAY, HOUR, MINUTE, startClockwork } from "./clockwork.js";

const hourly = { every: "1h" };
const beating = (heartbeat) => ({ agents: { defaults: { heartbeat } } });

describe("what a beat costs", () => {
  test("thirty idle days with default settings call no model, and a checklist starts the beats", async () => {
    const bot = await startClockwork();
    await bot.pass(15 * DAY);
    writeFileSync(join(bot.workspace, "HEARTBEAT.md"), "# Checks\n<!-- add\nsome -->\n- [ ]\n");
    await bot.pass(15 * DAY);
    expect(bot.model.requests).toEqual([]);
    expect(await bot.outcomes()).toEqual(Array(201).fill("no_checklist"));

    writeFileSync(join(bot.workspace, "HEARTBEAT.md"), "- Is the oven off?");
    await bot.pass(30 * MINUTE);
    expect(bot.times()).toEqual(["07-01T08:30"]);
    expect(bot.model.requests[0].system).toContain("Is the oven off?");
    expect(bot.lastPrompt()).toContain(DEFAULT_PROMPT);
  });

  test.each([
    ["no file", hourly, {}, "silent"],
    ["an empty file", hourly, { "HEARTBEAT.md": "# Nothing" }, "no_checklist"],
    ["an empty file and a prompt", { ...hourly, prompt: "Check." }, { "HEARTBEAT.md": "" }, "silent"],
    ["an owner who has never written", { ...hourly, target: "last" }, {}, "no_target"],
  ])("a configured beat with %s", async (_name, heartbeat, files, outcome) => {
    const bot = await startClockwork({ heartbeat, files });
    await bot.pass(HOUR);
    expect(await bot.outcomes()).toEqual([outcome]);
    expect(bot.model.requests).toHaveLength(outcome === "silent" ? 1 : 0);
  });

  test("a beat that outlives the cache gets a bounded tail, and one that keeps it warm repeats the prefix", async () => {
    const bot = await startClockwork({ heartbeat: { every: "55m" } });
    bot.model.respond = () => ({ text: "Noted." });
    await bot.say("/think high");
    for (const word of ["first", "second", "third"]) await bot.say(`${word} ${"word ".repeat(2000)}`);
    const chat = bot.model.requests.at(-1);

    bot.model.respond = () => ({ text: "HEARTBEAT_OK" });
    await bot.pass(55 * MINUTE);
    expect(bot.lastPrompt()).toContain("third");
    expect(bot.lastPrompt()).not.toContain("second");

    await bot.restart({ agents: { defaults: { models: { "fake/big": { params: { cacheRetention: "long" } } } } } });
    await bot.pass(55 * MINUTE);
    const { system, tools, thinking, messages } = bot.model.requests.at(-1);
    expect([system, tools, thinking]).toEqual([chat.system, chat.tools, "high"]);
    expect(messages.slice(0, -2)).toEqual(chat.messages);

    writeFileSync(join(bot.workspace, "HEARTBEAT.md"), "");
    await bot.pass(55 * MINUTE);
    expect(await bot.outcomes()).toEqual(["silent", "silent", "silent"]);

    const spent = await readLines(bot.store, "2027-06-01");
    expect(spent.map(({ cause, spend }) => `${cause} ${spend.calls}`)).toEqual(["chat 3", "heartbeat 3"]);
  });

  test("silent beats stay in the transcript, but later turns do not read them, before or after a compaction", async () => {
    const bot = await startClockwork({ heartbeat: hourly });
    for (const word of ["one", "two", "three", "four"]) {
      bot.model.script.push({ text: "Noted." });
      await bot.say(`${word} ${"word ".repeat(50)}`);
      await bot.pass(3 * HOUR);
    }
    const { key, progress } = await loadSession(bot.store, "main:desk:default:direct:owner");
    const answersIn = (entries) => entries.filter(({ type }) => type === "assistant").length;
    const [stored, read] = [await readTranscript(bot.store, key, 0), await readHistory(bot.store, key, progress)];
    expect([answersIn(stored), answersIn(read), read.length]).toEqual([16, 4, stored.length]);

    bot.model.script.push({ text: "A summary." });
    await bot.say("/compact");
    await bot.pass(HOUR);
    await bot.say("five");
    expect(
      bot
        .lastPrompt()
        .match(/A summary|one|two|three|four|five|HEARTBEAT/g)
        .join(),
    ).toBe("A summary,three,four,five");
  });

  test("a cheaper model, no history and no files but the checklist", async () => {
    const heartbeat = { ...hourly, model: "fake/small", isolatedSession: true, lightContext: true };
    const bot = await startClockwork({
      heartbeat,
      files: { "HEARTBEAT.md": "Check the oven.", "SOUL.md": "Be bold." },
    });
    await bot.say("hello");
    await bot.pass(HOUR);
    const { model, system, messages } = bot.model.requests.at(-1);
    expect([model.ref, messages.length]).toEqual(["fake/small", 1]);
    expect(system).toContain("Check the oven.");
    expect(system).not.toContain("Be bold.");
  });
});

describe("what a beat delivers", () => {
  test("only an alert, bare, which stays in the history while a silent beat does not", async () => {
    const bot = await startClockwork({ heartbeat: hourly });
    await bot.say("/verbose full /reasoning on /usage full");
    bot.sent.length = 0;

    const slow = latch();
    bot.model.script.push(
      { text: "**HEARTBEAT_OK** quiet so far" },
      { text: "Let me look.", call: { name: "read", path: "missing" }, after: slow },
      { text: "[[reply_to_current]] The oven is on.", reasoning: "It is hot." },
    );
    await bot.pass(HOUR);
    await bot.pass(HOUR, { busy: true });
    await bot.until(() => bot.model.requests.length === 2);
    await bot.pass(10_000, { busy: true });
    slow.open();
    await bot.settle();
    expect(bot.sent).toEqual(["owner: The oven is on."]);
    expect(bot.typing).toEqual([]);

    await bot.say("/status");
    expect(bot.sent.at(-1)).not.toContain("Last reply");
    await bot.say("Which oven?");
    expect(bot.lastPrompt()).toContain("The oven is on.");
    expect(bot.lastPrompt()).not.toContain("quiet so far");
  });

  test("reasoning on request, and nothing at all for the target none", async () => {
    const bot = await startClockwork({ heartbeat: { ...hourly, includeReasoning: true } });
    bot.model.script.push({ text: "Alert.", reasoning: "Because." }, { text: "Another." });
    await bot.pass(HOUR);
    await bot.restart(beating({ target: "none" }));
    await bot.pass(HOUR);
    expect(bot.sent).toEqual([expect.stringMatching(/^owner: Thinking\s+.*Because\.$/), "owner: Alert."]);
    expect(await bot.outcomes()).toEqual(["sent", "withheld"]);
  });

  test.each([
    [{ every: "4h" }, ["sent", "repeat", "repeat", "sent"]],
    [{ cron: "0 */4 * * *" }, ["sent", "sent", "sent", "sent"]],
  ])("the same alert again, on %o", async (heartbeat, outcomes) => {
    const bot = await startClockwork({ heartbeat });
    bot.model.respond = () => ({ text: "The disk is full." });
    await bot.pass(16 * HOUR);
    expect(await bot.outcomes()).toEqual(outcomes);
    expect(bot.sent).toHaveLength(outcomes.filter((outcome) => outcome === "sent").length);
  });

  test.each([
    ["/think high Check it.", "Check it."],
    ["/think high", DEFAULT_PROMPT],
  ])("the directives of the prompt %j hold for that beat alone", async (prompt, text) => {
    const bot = await startClockwork({ heartbeat: { ...hourly, prompt } });
    await bot.pass(HOUR);
    await bot.say("hello");
    const [beat, chat] = bot.model.requests;
    expect([beat.thinking, beat.messages[0].text.split("\n")[1]]).toEqual(["high", text]);
    expect(chat.thinking).not.toBe("high");
  });

  test.each([{ from: "ann" }, { from: "ann", group: "team" }])("one aimed at %o leaks neither way", async (chat) => {
    const to = chat.group ?? chat.from;
    const files = { "MEMORY.md": "The safe's code is 5678.", "HEARTBEAT.md": "- Check room 1234." };
    const bot = await startClockwork({ heartbeat: { ...hourly, target: "desk", to }, files });
    bot.model.script.push({ text: "Hi." }, { call: { name: "read", path: "HEARTBEAT.md" } });
    bot.model.script.push({ text: "Stand-up now.", reasoning: "I saw 1234." });
    await bot.say("my secret", chat);
    await bot.pass(HOUR);
    expect(bot.sent.at(-1)).toBe(`${to}: Stand-up now.`);
    expect(bot.model.requests[1].system).not.toContain("5678");
    expect(bot.lastPrompt()).toContain("1234");
    expect(bot.lastPrompt()).not.toContain("my secret");

    await bot.say("When?", chat);
    expect(bot.lastPrompt()).toContain("Stand-up now.");
    expect(bot.lastPrompt()).not.toContain("1234");
  });

  test("last follows the owner who wrote last, for as long as they are one", async () => {
    const bot = await startClockwork({ heartbeat: { cron: "0 * * * *", target: "last" } });
    await bot.say("/whoami");
    await bot.say("hi", { from: "zoe" });
    const [{ code }] = await listRequests(bot.store);
    await approvePairing(bot.store, new Catalog(), { code, asOwner: true });
    await bot.pass(MINUTE, { busy: true });
    await bot.say("/whoami", { from: "zoe" });
    await bot.say("/whoami", { from: "ann" });

    bot.model.respond = () => ({ text: "Alert." });
    await bot.pass(HOUR);
    await revokePairing(bot.store, "desk:zoe");
    await bot.pass(HOUR);
    expect(bot.sent.slice(-2)).toEqual(["zoe: Alert.", "owner: Alert."]);
  });

  test("it goes to the owner's chat, and not to the thread in which they last wrote", async () => {
    const bot = await startClockwork({ heartbeat: hourly });
    bot.model.script.push({ text: "Hi." }, { text: "Alert." });
    await bot.say("an aside", { threadId: "7" });
    await bot.pass(HOUR);
    expect(bot.sent).toEqual(["owner/7: Hi.", "owner: Alert."]);
  });

  test("it reaches a group that is not listed by its own id", async () => {
    const bot = await startClockwork({ heartbeat: { ...hourly, target: "desk", to: "room" } });
    bot.model.script.push({ text: "Alert." });
    await bot.pass(HOUR);
    expect(bot.sent).toEqual(["room: Alert."]);
  });

  test("failures back off and are told once, to the owner and not to the target", async () => {
    const bot = await startClockwork({ heartbeat: { ...hourly, target: "desk", to: "team" } });
    bot.model.respond = () => ({ fail: "no_credit" });
    await bot.pass(20 * HOUR);
    expect(bot.times().map((at) => at.slice(6, 8))).toEqual(["09", "10", "12", "16", "00"]);
    expect(bot.sent).toEqual([`owner: ${en.schedule.heartbeatFailing}\n${en.failure.no_credit}`]);

    bot.model.respond = () => ({ text: "HEARTBEAT_OK" });
    await bot.pass(10 * HOUR);
    expect((await bot.outcomes()).slice(-4)).toEqual(["backing_off", "silent", "silent", "silent"]);
  });
});

describe("when it beats", () => {
  test.each([
    [{ every: "1m" }, ["busy", "busy"]],
    [{ cron: "* * * * *" }, ["busy", "silent"]],
  ])("in a busy session, on %o", async (heartbeat, outcomes) => {
    const bot = await startClockwork({ heartbeat });
    const slow = latch();
    bot.model.script.push({ text: "Done.", after: slow });
    await bot.send("hello");
    await bot.until(() => bot.model.requests.length === 1);
    await bot.pass(2 * MINUTE, { busy: true });
    slow.open();
    await bot.settle();
    expect(await bot.outcomes()).toEqual(outcomes);
  });

  test("/stop ends a beat, and leaves nothing of it for the model", async () => {
    const bot = await startClockwork({ heartbeat: hourly });
    bot.model.script.push({ after: latch() });
    await bot.pass(HOUR, { busy: true });
    await bot.until(() => bot.model.requests.length === 1);
    await bot.say("/stop");
    await bot.say("hello");
    expect(await bot.outcomes()).toEqual(["stopped"]);
    expect(bot.model.requests.at(-1).messages).toHaveLength(1);
    expect(bot.lastPrompt()).not.toContain("HEARTBEAT");
  });

  test("a restart keeps the interval, missed ticks become one, and an old schedule is gone", async () => {
    const bot = await startClockwork({ heartbeat: hourly });
    await bot.pass(40 * MINUTE);
    await bot.restart();
    await bot.pass(20 * MINUTE);
    await bot.restart({ downMs: 5.5 * HOUR });
    await bot.pass(30 * MINUTE);
    expect(bot.times()).toEqual(["06-01T09:00", "06-01T14:30", "06-01T15:00"]);

    await bot.restart(beating({ every: "1h30m" }));
    await bot.pass(2 * HOUR);
    await bot.restart(beating({ every: "0m" }));
    await bot.pass(DAY);
    expect(bot.times().slice(3)).toEqual(["06-01T16:30"]);
    expect(await bot.schedules()).toEqual([]);
  });

  test("a changed schedule does not sit out the pause that the old one's failures began", async () => {
    const bot = await startClockwork({ heartbeat: { every: "6h" } });
    bot.model.respond = () => ({ fail: "rejected" });
    await bot.pass(12 * HOUR);
    bot.model.respond = () => ({ text: "HEARTBEAT_OK" });
    await bot.restart({ agents: { defaults: { heartbeat: { every: "1h" } } } });
    await bot.pass(HOUR);
    expect(await bot.outcomes()).toEqual(["rejected", "rejected", "silent"]);
  });

  test("only the agents with a block of their own beat, each over the defaults", async () => {
    const list = [{ id: "main" }, { id: "ops", heartbeat: { cron: "30 9 * * *" } }];
    const bot = await startClockwork({ heartbeat: { ...hourly, prompt: "Check it." }, config: { agents: { list } } });
    await bot.pass(3 * HOUR);
    expect([bot.times(), await bot.outcomes("ops")]).toEqual([["06-01T09:30"], ["silent"]]);
    expect(bot.lastPrompt()).toContain("Check it.");
  });

  test.each([
    ["Europe/Berlin", "30 2 * * *", "2027-03-26T12:00Z", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]],
    ["Europe/Berlin", "30 2 * * *", "2027-10-29T12:00Z", ["10-30T00:30", "10-31T00:30", "11-01T01:30"]],
    ["America/New_York", "30 1 * * *", "2027-11-05T12:00Z", ["11-06T05:30", "11-07T05:30", "11-08T06:30"]],
    ["America/New_York", "0 9 * * *", "2027-03-13T00:00Z", ["03-13T14:00", "03-14T13:00", "03-15T13:00"]],
  ])("in %s, %s runs once a day across the change after %s", async (userTimezone, cron, now, times) => {
    const bot = await startClockwork({ now, heartbeat: { cron }, config: { agents: { defaults: { userTimezone } } } });
    await bot.pass(3 * DAY);
    expect(bot.times()).toEqual(times);
  });

  test.each([
    ["1d", "09:30", "17:00", ["06-03T09:30", "06-04T09:30"]],
    ["12h", "24:00", "06:00", ["06-03T00:00", "06-04T00:00"]],
  ])("a beat every %s that would always miss %s to %s moves to their start", async (every, start, end, times) => {
    const bot = await startClockwork({ now: "2027-06-01T19:00Z", heartbeat: { every, activeHours: { start, end } } });
    await bot.pass(3 * DAY);
    expect(bot.times()).toEqual(times);
  });

  test("active hours cross midnight, by the wall clock of a night that is an hour short", async () => {
    const activeHours = { start: "23:00", end: "04:00", timezone: "Europe/Berlin" };
    const bot = await startClockwork({ now: "2027-03-27T12:00Z", heartbeat: { ...hourly, activeHours } });
    await bot.pass(DAY);
    expect(bot.times()).toEqual(["03-27T22:00", "03-27T23:00", "03-28T00:00", "03-28T01:00"]);
    expect((await bot.outcomes()).filter((outcome) => outcome === "inactive_hours")).toHaveLength(20);
  });
});
