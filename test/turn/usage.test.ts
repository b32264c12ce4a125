import { describe, expect, test } from "vitest";
import { formatTokens, formatUsd } from "../../src/models/usage/format.js";
import { startBot } from "../support/bot.js";
import { BACKENDS, MEMBER } from "../support/world.js";

const list = { calls: [{ name: "read", input: { path: "." } }] };

test.each([
  [{ prompt_tokens: 1200, completion_tokens: 340, total_tokens: 0 }, "1.2k in / 340 out"],
  [{ input_tokens: 5, output_tokens: 7 }, "5 in / 7 out"],
  [
    {
      prompt_tokens: 9400,
      completion_tokens: 340,
      prompt_tokens_details: { cached_tokens: 8000, cache_write_tokens: 200 },
    },
    "1.2k in / 340 out · cache 8k cached / 200 new",
  ],
  [
    { prompt_tokens: 100, completion_tokens: 1, prompt_cache_hit_tokens: 60 },
    "40 in / 1 out · cache 60 cached / 0 new",
  ],
  [{ prompt_tokens: 100, completion_tokens: 10, total_tokens: 150 }, "100 in / 50 out"],
  [{ prompt_tokens: 0, completion_tokens: 0 }, "unknown"],
  [null, "unknown"],
])("usage of %j reads %s", async (usage, footer) => {
  const chat = await startBot({ config: { messages: { responseUsage: { telegram: "tokens", default: "off" } } } });
  chat.model.script.push({ text: "Hi.", usage });
  expect(await chat.say("hi")).toEqual([`Hi.\n\nUsage: ${footer}`]);
  expect(chat.lastRequest().body.stream_options).toEqual({ include_usage: true });
});

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("spend adds up every call, context is the latest, and a restart changes neither", async () => {
    const chat = await startBot({ backend });
    const usage = { prompt_tokens: 50_000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 40_000 } };
    chat.model.script.push(...Array(4).fill({ ...list, usage }), { text: "Done.", usage });
    await chat.say("/usage full /fast auto");

    // Each call: 10,000 × $3 + 40,000 × $0.30 + 100 × $15, per million, is $0.0435.
    expect(await chat.say("go")).toEqual([
      "Done.\n\nUsage: 50k in / 500 out · cache 200k cached / 0 new\nmock/smart · think medium · fast auto\n" +
        "context 50k/200k (25%) · $0.22",
    ]);
    const status = [
      "🧠 Model: mock/smart · Runtime: embedded",
      "📚 Context: 50k/200k (25%) · Compactions: 0",
      "🧮 Last reply: 50k in / 500 out",
      "🗄️ Cache hit rate: 80%",
      "💵 Cost of last reply: $0.22",
      "⚙️ Think: medium · Verbose: off · Reasoning: off · Fast:auto",
      "📥 Queue: followup · idle · 0 waiting",
    ].join("\n");
    expect(await chat.say("/status")).toEqual([status]);
    await chat.restart();
    expect(await chat.say("/status")).toEqual([status]);
  });

  test("/usage cost shows an owner everyone's spend, and others their own", async () => {
    const chat = await startBot({ backend });
    await chat.say("hi");
    await chat.say("hi", { from: MEMBER });
    await chat.say("/model mock/plain hi", { from: MEMBER });

    // A priced call: 1,200 × $3 + 340 × $15, per million.
    const rows = (totals) => `Today: ${totals}\nLast 30 days: ${totals}\n1 call in those 30 days had no known cost.`;
    const own = "at least $0.0087 · 3.1k tokens in 2 calls";
    expect(await chat.say("/usage cost", { from: MEMBER })).toEqual([
      `💵 Your spend\nThis session: ${own}\n${rows(own)}`,
    ]);
    expect(await chat.say("/usage cost")).toEqual([
      `💵 Everyone's spend\nThis session: $0.0087 · 1.5k tokens in 1 call\n${rows("at least $0.0174 · 4.6k tokens in 3 calls")}`,
    ]);
  });
});

test("a template replaces the full footer, and without a price there is no cost", async () => {
  const usageTemplate = "{model.id} {usage.input_tokens}/{usage.output_tokens} {context.percent} {cost.turn_usd}";
  const chat = await startBot({ config: { messages: { responseUsage: "full", usageTemplate } } });
  expect(await chat.say("hi")).toEqual(["echo: hi\n\nsmart 1200/340 <1% $0.0087"]);
  expect(await chat.say("hi /model mock/plain")).toEqual(["echo: hi\n\nplain 1200/340 <1% unknown"]);
  expect((await chat.say("/status"))[0]).not.toContain("$");
});

test("numbers read at a glance", () => {
  expect([999, 1000, 1249, 99_960, 200_000, 999_999, 1_250_000].map(formatTokens).join(" ")).toBe(
    "999 1k 1.2k 100k 200k 1m 1.3m",
  );
  expect([0, 10, 8_700_000, 12_400_000_000].map(formatUsd).join(" ")).toBe("$0.00 <$0.0001 $0.0087 $12.40");
});
