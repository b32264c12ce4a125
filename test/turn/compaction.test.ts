import { expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { isSummary, withWindow } from "../context/support.js";
import { startBot } from "../support/bot.js";

const long = (word) => `${word} `.repeat(300);

async function talkativeBot(config) {
  const chat = await startBot({ config });
  chat.model.respond = (request) => ({ text: isSummary(request) ? "THE-SUMMARY" : "Noted.", usage: null });
  return chat;
}

test("/compact replaces the older turns with a summary, and keeps the recent ones", async () => {
  const chat = await talkativeBot();
  expect(await chat.say("/compact")).toEqual(["There is no older history to summarize yet."]);
  for (const word of ["alpha", "beta", "gamma", "delta"]) await chat.say(long(word));

  expect(await chat.say("/compact the dates")).toEqual([expect.stringMatching(/^Compacted the history from about/)]);
  expect(chat.lastRequest().body.messages[0].content).toContain("the dates");
  await chat.say("next");
  const sent = JSON.stringify(chat.lastRequest().body.messages);
  expect(sent).toMatch(/THE-SUMMARY.*gamma.*delta.*next/);
  expect(sent).not.toMatch(/alpha|beta/);
  expect((await chat.say("/status"))[0]).toContain("Compactions: 1");
});

test("a failed compaction changes nothing", async () => {
  const chat = await talkativeBot();
  await chat.say(long("alpha"));
  chat.model.script.push({ error: { status: 400 } });
  expect(await chat.say("/compact")).toEqual([expect.stringContaining("rejected")]);
  await chat.say("next");
  expect(JSON.stringify(chat.lastRequest().body)).toContain("alpha");
});

test("a summary that met the output limit is asked for again, shorter", async () => {
  const chat = await talkativeBot();
  await chat.say(long("alpha"));
  chat.model.script.push({ text: "HALF".repeat(1000), finish: "length" });

  expect(await chat.say("/compact")).toEqual([expect.stringMatching(/^Compacted/)]);
  expect(JSON.stringify(chat.lastRequest().body)).toMatch(/at most 2000 characters.*alpha/);
  await chat.say("next");
  expect(chat.lastRequest().said).toMatch(/THE-SUMMARY\s+next$/);
  expect(JSON.stringify(chat.model.requests)).not.toContain("HALF");
});

test.each(["HALF", ""])("a summary that never gets past %j replaces nothing", async (text) => {
  const chat = await talkativeBot();
  await chat.say(long("alpha"));
  chat.model.respond = (request) => (isSummary(request) ? { text, finish: "length" } : { text: "Noted." });

  expect(await chat.say("/compact")).toEqual([en.failure.cut_off]);
  expect(chat.model.requests.filter(isSummary)).toHaveLength(3);
  await chat.say("next");
  expect(JSON.stringify(chat.lastRequest().body)).toContain("alpha");
});

test("a full window makes do with a summary that breaks off, and does not pay for it again each turn", async () => {
  const chat = await startBot({ config: withWindow(10_000) });
  const tooLong = { error: { status: 400, message: "This model's maximum context length is 10000 tokens" } };
  chat.model.respond = (request) => {
    if (isSummary(request)) return { text: "HALF", finish: "length" };
    return JSON.stringify(request.body).length > 40_000 ? tooLong : { text: "Noted.", usage: null };
  };

  for (let i = 0; i < 10; i += 1) expect(await chat.say("word ".repeat(800))).toEqual(["Noted."]);
  expect(JSON.stringify(chat.lastRequest().body)).toContain("HALF\\n[The summary breaks off");
  expect(chat.model.requests.filter(isSummary).length).toBeLessThanOrEqual(4);
});

test("each try at a summary needs room in the budget, and is charged", async () => {
  const chat = await talkativeBot({ budgets: { sender: { daily: { tokens: 20_000 } } } });
  await chat.say(long("alpha"));
  chat.model.respond = () => ({
    text: "HALF",
    finish: "length",
    usage: { prompt_tokens: 600, completion_tokens: 7000 },
  });

  expect(await chat.say("/compact")).toContain(en.failure.own_daily_budget);
  expect(chat.model.requests.filter(isSummary)).toHaveLength(2);
});

test("a long session stays within a small window, carrying its summary forward", async () => {
  const chat = await talkativeBot(withWindow(3000));
  for (let i = 0; i < 20; i += 1) expect(await chat.say(long(`w${i}`))).toEqual(["Noted."]);

  const summaries = chat.model.requests.filter(isSummary);
  expect(summaries.length).toBeGreaterThan(2);
  expect(summaries.slice(1).filter(({ said }) => !said.includes("THE-SUMMARY"))).toEqual([]);
  expect(Math.max(...chat.model.requests.map(({ body }) => JSON.stringify(body).length / 4))).toBeLessThan(3000);
});

test("when the provider says the prompt is too long, it compacts and asks again", async () => {
  const chat = await talkativeBot();
  await chat.say(long("alpha"));
  chat.model.script.push({ error: { status: 400, message: "This model's maximum context length is 8192 tokens" } });

  expect(await chat.say("next")).toEqual(["Noted."]);
  expect(chat.lastRequest().said).toMatch(/THE-SUMMARY\s+next$/);
});

test("/context sizes what the next request would hold", async () => {
  const chat = await startBot({ files: { "SOUL.md": "x".repeat(30_000) } });
  await chat.say("hi");
  expect((await chat.say("/context list"))[0]).toMatch(
    /System prompt: 5\.\dk\n {2}SOUL.md: 30000 characters, cut to 20000\nSkills.*\nTools: .*\nHistory: \d+ \(2 messages\)/,
  );
});
