import { describe, expect, test } from "vitest";
import { estimateTokens } from "../../src/models/providers/tokens.js";
import { allScheduleIds, askForRun } from "../../src/state/schedules/schedules.js";
import { appendToTranscript } from "../../src/state/sessions/transcript.js";
import { openBeside } from "../schedule/beside.js";
import { HOUR, startClockwork } from "../schedule/clockwork.js";
import { startBot } from "../support/bot.js";
import { BACKENDS, merge, OWNER, STRANGER } from "../support/world.js";
import { callTool, isSummary, sentIn, withWindow } from "./support.js";

const WINDOW = 10_000;
const words = (count, word = "word") => `${word} `.repeat(count);
const JOB_NOTE =
  "[2027-01-01 08:00 UTC | mock/smart | thinking off | a scheduled job that is due now: your answer goes to the chat]";

async function start(backend, config = withWindow(WINDOW)) {
  const chat = await startBot({ backend, config });
  chat.model.respond = (request) => ({ text: isSummary(request) ? "THE-SUMMARY" : "Noted.", usage: null });
  return { ...chat, ...(await openBeside(chat)), summaries: () => chat.model.requests.filter(isSummary) };
}

/** Adds turns to the only session, as they were stored before runs compacted. */
async function addTurns({ store }, note, answers) {
  const [session] = await store.members("sessions");
  const entries = answers.flatMap((text) => [
    { type: "user", note, text: "Report.", person: `telegram:${OWNER}` },
    { type: "assistant", text, reasoning: "", toolCalls: [], model: "mock/smart" },
  ]);
  await store.commit({ changes: [appendToTranscript(session, entries, store.now())] });
}

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("a job keeps the history near the window, and every run reaches a summary or the next message", async () => {
    const chat = await start(backend);
    await callTool(chat, "schedule", { action: "add", prompt: "Report.", every: "1d" });
    const id = (await allScheduleIds(chat.store)).find((id) => !id.startsWith("heartbeat"));

    const runs = Array.from({ length: 16 }, (_, i) => `run-${i}:`);
    for (const run of runs) {
      chat.model.respond = (request) => ({ text: isSummary(request) ? "THE-SUMMARY" : run + words(1000), usage: null });
      await askForRun(chat.store, id);
      await expect.poll(() => chat.shown().join()).toContain(run);
    }
    const before = chat.summaries().length;
    await chat.say("hello");

    expect(before).toBeGreaterThan(2);
    expect(chat.summaries().length - before).toBeLessThanOrEqual(1);
    expect(estimateTokens(sentIn(chat.lastRequest()))).toBeLessThan(WINDOW);
    const seen = [...chat.summaries(), chat.lastRequest()].map(sentIn).join();
    expect(runs.filter((run) => !seen.includes(run))).toEqual([]);
  });

  test("a message after 600 runs that never compacted costs one summary, which has all that people said", async () => {
    const chat = await start(backend);
    await chat.say("My cat is called Mimi.");
    const reports = Array.from({ length: 600 }, (_, i) => `run-${i}: ${words(300)}`);
    await addTurns(chat, JOB_NOTE, reports);

    expect(await chat.say("hello")).toEqual(["Noted."]);
    expect(sentIn(chat.lastRequest())).toMatch(/THE-SUMMARY.*run-599:/);
    await chat.say("and again");
    expect(chat.summaries().map(({ said }) => said)).toEqual([expect.stringMatching(/left out.*Mimi.*run-597:/s)]);
  });

  test("a summary in parts goes on from the last part that was stored", async () => {
    const chat = await start(backend);
    await chat.say("hello");
    const marks = Array.from({ length: 24 }, (_, i) => `turn-${i}:`);
    const answers = marks.map((mark) => mark + words(1000));
    await addTurns(chat, "[2027-01-01 08:00 UTC | mock/smart | thinking off]", answers);

    chat.model.script.push({ text: "FIRST-PART" }, { text: "SECOND-PART" }, { error: { status: 400 } });
    await chat.say("one");
    const failed = chat.summaries()[2];
    await chat.say("two");

    expect(chat.summaries()[3].said).toContain("SECOND-PART");
    const seen = [...chat.summaries().filter((request) => request !== failed), chat.lastRequest()].map(sentIn).join();
    expect(marks.map((mark) => seen.split(mark).length - 1)).toEqual(marks.map(() => 1));
  });

  test.each([
    [{}, true],
    [{ budget: {} }, false],
  ])("whoever fills a group with %j, no call costs a tenth of a guest's cap: %s", async (group, isCapped) => {
    const groups = { "-5": { requireMention: false, ...group } };
    const chat = await start(backend, merge(withWindow(200_000), { channels: { telegram: { groups } } }));
    const inGroup = { chat: { id: -5, type: "supergroup" } };
    for (let i = 0; i < 8; i += 1) await chat.say(words(3000), inGroup);

    expect(await chat.say("hello", { ...inGroup, from: STRANGER })).toEqual(["Noted."]);
    const largest = Math.max(...chat.model.requests.map((request) => estimateTokens(sentIn(request))));
    expect([largest < 20_000, chat.summaries().length > 0]).toEqual([isCapped, isCapped]);
  });
});

test("isolated heartbeats compact with the chat's model, and are not shown the summary", async () => {
  const bot = await startClockwork({
    heartbeat: { every: "1h", model: "fake/small", isolatedSession: true },
    files: { "HEARTBEAT.md": "Check the oven." },
  });
  const isForSummary = ({ system }) => system.startsWith("You summarize");
  bot.model.respond = (request) => ({
    text: isForSummary(request) ? "THE-SUMMARY" : `Alert ${bot.model.requests.length}: ${words(15_000)}`,
  });
  await bot.say("hello");
  await bot.pass(12 * HOUR);

  const summaries = bot.model.requests.filter(isForSummary);
  expect(new Set(summaries.map(({ model }) => model.ref))).toEqual(new Set(["fake/big"]));
  const beats = bot.model.requests.filter(({ model }) => model.ref === "fake/small");
  expect(beats).toHaveLength(12);
  expect(JSON.stringify(beats.map(({ messages }) => messages))).not.toContain("THE-SUMMARY");
});
