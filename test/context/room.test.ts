import { expect, onTestFinished, test, vi } from "vitest";
import { estimateTokens } from "../../src/models/providers/tokens.js";
import { startBot } from "../support/bot.js";
import { callTool, defaults, isSummary, sentIn, withWindow } from "./support.js";

const TOO_LONG = { error: { status: 400, message: "This model's maximum context length is 8192 tokens" } };
const files = { "big.txt": "some words\n".repeat(700) };
const readBig = { calls: [{ name: "read", input: { path: "big.txt" } }], usage: null };
const resultsIn = ({ body }) => body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const trimmedIn = (request) => resultsIn(request).map((text) => text.includes("was trimmed"));

test("a turn whose own results outgrow the window goes on, and sees each result whole once", async () => {
  const chat = await startBot({ files, config: withWindow(10_000) });
  chat.model.script.push(...Array(15).fill(readBig), { text: "Done." });

  expect(await chat.say("read it often")).toEqual(["Done."]);
  for (const request of chat.model.requests.slice(1)) {
    expect(estimateTokens(sentIn(request))).toBeLessThan(10_000);
    expect(resultsIn(request).at(-1)).toBe(files["big.txt"]);
  }
});

test("if the provider finds a turn's own results too long, they are trimmed and it is asked again", async () => {
  const chat = await startBot({ files });
  chat.model.script.push(readBig, readBig, readBig, TOO_LONG, { text: "Done." });
  expect(await chat.say("go")).toEqual(["Done."]);
  expect(trimmedIn(chat.lastRequest())).toEqual([true, true, false]);
});

test("a summary is written in smaller parts when the real window is smaller than the configured one", async () => {
  const chat = await startBot();
  chat.model.respond = () => ({ text: "Noted." });
  for (let i = 0; i < 8; i += 1) await chat.say(`w${i} `.repeat(1000));

  chat.model.respond = (request) => (sentIn(request).length > 10_000 ? TOO_LONG : { text: "Short." });
  expect(await chat.say("next")).toEqual(["Short."]);
});

test("the provider's count decides when to compact, and a failed summary does not cost the answer", async () => {
  const chat = await startBot({ config: withWindow(10_000) });
  const usage = { prompt_tokens: 9000, completion_tokens: 5 };
  chat.model.respond = (request) => (isSummary(request) ? { error: { status: 400 } } : { text: "Noted.", usage });
  await chat.say("word ".repeat(800));
  await chat.say("word ".repeat(800));
  await chat.say("word ".repeat(800));

  // The failure is paid for once, however many steps the turn takes.
  const before = chat.model.requests.length;
  const step = { calls: [{ name: "read", input: { path: "." } }], usage };
  chat.model.script.push({ error: { status: 400 } }, step, step);
  expect(await chat.say("next")).toEqual(["Noted."]);
  expect(chat.model.requests.slice(before).map(isSummary)).toEqual([true, false, false, false]);
});

test("only the named sections of AGENTS.md are said again after a compaction", async () => {
  const rules = `# Rules\n## Red lines\nNever pay.\n\`\`\`\n# no heading\n\`\`\`\n### More\nNor sign.\n## Style\nBe brief.`;
  const chat = await startBot({ files: { "AGENTS.md": rules } });
  chat.model.respond = () => ({ text: "Noted." });
  const afterCompaction = async (changes) => {
    await chat.restart(changes);
    for (const word of ["a", "b", "c"]) await chat.say(`${word} `.repeat(900));
    await chat.say("/compact");
    await chat.say("next");
    return chat.lastRequest().body.messages[1].content;
  };
  const compaction = { postCompactionSections: ["red LINES"] };

  expect(await afterCompaction({})).not.toContain("AGENTS.md");
  expect(await afterCompaction(defaults({ compaction }))).toMatch(/force\]\n## Red lines\n.*Nor sign.\n\n\[/s);
  const contextLimits = { postCompactionMaxChars: 19 };
  expect(await afterCompaction(defaults({ compaction, contextLimits }))).toContain("## Red lines\nNever…");
});

test("old results are pruned only once the cache has expired, and the pruned view is kept", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const chat = await startBot({ files, config: defaults({ contextPruning: { mode: "cache-ttl", ttl: "10m" } }) });
  const readAfter = async (minutes) => {
    vi.setSystemTime(Date.now() + minutes * 60_000);
    await callTool(chat, "read", { path: "big.txt" });
    return trimmedIn(chat.lastRequest());
  };

  await readAfter(0);
  await readAfter(8);
  expect(await readAfter(8)).toEqual([false, false, false]);
  expect(await readAfter(11)).toEqual([true, true, false, false]);
  const { messages } = chat.lastRequest().body;
  await chat.restart();
  await readAfter(1);
  expect(chat.lastRequest().body.messages.slice(0, messages.length)).toEqual(messages);
});

test.each(["long", "none"])(
  "pruning goes by the short cache that a model has, though %s was asked for",
  async (asked) => {
    vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const config = defaults({
      contextPruning: { mode: "cache-ttl" },
      models: { "mock/smart": { params: { cacheRetention: asked } } },
    });
    const chat = await startBot({ files, config });
    const readAfter = async (minutes) => {
      vi.setSystemTime(Date.now() + minutes * 60_000);
      await callTool(chat, "read", { path: "big.txt" });
      return trimmedIn(chat.lastRequest());
    };
    await readAfter(0);
    await readAfter(1);
    expect(await readAfter(1)).toEqual([false, false, false]);
    expect(await readAfter(6)).toEqual([true, true, false, false]);
  },
);

test("a result in a dense script takes at most 30% of the window too", async () => {
  const chat = await startBot({ files: { "a.txt": "漢字".repeat(20_000) }, config: withWindow(10_000) });
  const tokens = estimateTokens(await callTool(chat, "read", { path: "a.txt" }));
  expect(tokens).toBeGreaterThan(2000);
  expect(tokens).toBeLessThanOrEqual(3000);
});
