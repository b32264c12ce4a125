import fc from "fast-check";
import { expect, test } from "vitest";
import { localDate } from "../../src/base/time.js";
import { formatTokens, formatUsd } from "../../src/models/usage/format.js";
import { readMeters } from "../../src/state/budgets/meters.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { never } from "../support/scratch.js";
import { BACKENDS } from "../support/world.js";
import { storeOf, timeZone } from "./support.js";

// The oracle is what the model's server billed, added up here in BigInt billionths of a dollar.
const NANO_PER_TOKEN = { smart: [3000n, 15_000n, 300n], deep: [100n, 700n, 10n] };
const models = [
  { id: "smart", contextWindow: 200_000, cost: { input: 3, output: 15, cacheRead: 0.3 } },
  { id: "deep", contextWindow: 200_000, cost: { input: 0.1, output: 0.7, cacheRead: 0.01 } },
];

const counts = fc.record({
  input: fc.integer({ min: 1, max: 9999 }),
  output: fc.integer({ min: 1, max: 999 }),
  cacheRead: fc.nat(50_000),
});
const KINDS = ["answer", "fallback", "stop", "restart", "compact"];
const step = (kind) => fc.record({ kind, calls: fc.array(counts, { minLength: 1, maxLength: 3 }) });
// Every story has each kind of step at least once, in any order, after enough talk to compact.
const story = fc
  .tuple(...KINDS.map((kind) => step(fc.constant(kind))), ...Array(4).fill(step(fc.constantFrom(...KINDS))))
  .chain((steps) => fc.shuffledSubarray(steps, { minLength: steps.length }))
  .chain((steps) => step(fc.constant("answer")).map((first) => [first, ...steps]));

const cases = BACKENDS.flatMap((backend, seed) =>
  fc.sample(story, { seed, numRuns: 4 }).map((steps, i) => ({ backend, steps, i, hasBudget: i % 2 === 0 })),
);

function addUp(bills) {
  const known = bills.filter(({ input }) => input);
  const sum = (name) => known.reduce((total, bill) => total + bill[name], 0);
  const price = ({ model, input, output, cacheRead }) =>
    [input, output, cacheRead].reduce((total, count, i) => total + BigInt(count) * NANO_PER_TOKEN[model][i], 0n);
  const [input, output, cacheRead] = ["input", "output", "cacheRead"].map(sum);
  const nanoUsd = Number(known.reduce((total, bill) => total + price(bill), 0n));
  const unknownCalls = bills.length - known.length;
  return { input, output, cacheRead, total: input + output + cacheRead, nanoUsd, calls: bills.length, unknownCalls };
}

test.each(cases)("every view agrees with the bill: story $i on $backend", async ({ backend, steps, hasBudget }) => {
  const config = {
    models: { providers: { mock: { models } } },
    agents: { defaults: { model: { primary: "mock/smart", fallbacks: ["mock/deep"] }, userTimezone: timeZone } },
    messages: { responseUsage: "full", usageTemplate: "{usage.total_tokens} {context.used} {cost.turn_usd}" },
    budgets: hasBudget ? { sender: { daily: { usd: 1000 } } } : {},
  };
  const chat = await startBot({ backend, config });
  const { script, requests } = chat.model;
  const bills = [];
  const answer = ({ input, output, cacheRead }, isLast) => ({
    ...(isLast ? { text: "Done." } : { calls: [{ name: "read", input: { path: "." } }] }),
    usage: { prompt_tokens: input + cacheRead, completion_tokens: output, prompt_cache_hit_tokens: cacheRead },
  });

  for (const { kind, calls } of steps) {
    const [start, asked] = [bills.length, requests.length];
    const model = kind === "fallback" ? "deep" : "smart";
    const last = calls.at(-1);
    const bill = (some, cause = "chat") => bills.push(...some.map((call) => ({ ...call, model, cause })));
    const text = "word ".repeat(200);

    if (kind === "compact") {
      script.push(answer(last, true));
      await chat.say("/compact");
      if (script.splice(0).length === 0) bill([last], "compaction");
      continue;
    }
    if (kind === "fallback") script.push({ error: { status: 401 } });
    script.push(...calls.slice(0, -1).map((call) => answer(call, false)));
    bill(calls.slice(0, -1));

    if (kind === "stop" || kind === "restart") {
      script.push({ text: ["a", never()] });
      bill([{}]);
      const receipt = await chat.send(text);
      await chat.untilModelIsAsked(asked + calls.length);
      if (kind === "stop") {
        await chat.say("/stop");
        await receipt.settled();
        continue;
      }
      script.push(answer(last, true));
      await chat.stop({ graceMs: 0 });
      await chat.restart();
      await expect.poll(() => chat.shown().at(-1)).toMatch(/^Done/);
    } else {
      script.push(answer(last, true));
      await chat.say(text);
    }
    bill([last]);

    const turn = addUp(bills.slice(start));
    const context = last.input + last.cacheRead;
    const atLeast = turn.unknownCalls > 0 ? "at least " : "";
    expect(chat.shown().at(-1)).toBe(`Done.\n\n${turn.total} ${context} ${formatUsd(turn.nanoUsd)}`);
    const [status] = await chat.say("/status");
    expect(status).toContain(`Context: ${formatTokens(context)}/200k`);
    expect(status).toContain(`Last reply: ${atLeast}${formatTokens(turn.input)} in / ${formatTokens(turn.output)} out`);
    expect(status).toContain(`Cost of last reply: ${atLeast}${formatUsd(turn.nanoUsd)}`);
  }

  const all = addUp(bills);
  const row = `at least ${formatUsd(all.nanoUsd)} · at least ${formatTokens(all.total)} tokens in ${all.calls} calls`;
  expect((await chat.say("/usage cost"))[0]).toContain(`This session: ${row}\nToday: ${row}\nLast 30 days: ${row}`);

  const report = JSON.parse((await spawnIn(chat, ["usage", "--by", "model,cause", "--json"]).ended).stdout);
  expect(report.total).toMatchObject(all);
  expect(report.rows.map(({ cause }) => cause)).toContain("compaction");
  for (const { model, cause, ...spend } of report.rows) {
    expect(spend).toMatchObject(addUp(bills.filter((bill) => `mock/${bill.model}` === model && bill.cause === cause)));
  }

  // A budget also counts an estimate for each call cut short: at most the last count, of 60,000, and what came since.
  const cap = { payer: { scope: "agent", id: "main" }, period: "monthly", unit: "tokens", limit: 0 };
  const [meter] = await readMeters(await storeOf(chat), [cap], localDate(Date.now(), timeZone));
  expect(meter).toMatchObject({ held: 0, isEstimate: hasBudget });
  expect(meter.spent - all.total).toBeGreaterThanOrEqual(hasBudget ? all.unknownCalls : 0);
  expect(meter.spent - all.total).toBeLessThanOrEqual(hasBudget ? all.unknownCalls * 70_000 : 0);
});
