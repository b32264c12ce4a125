import { describe, expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { BACKENDS, OWNER } from "../support/world.js";
import { timeZone } from "../usage/support.js";
import { PROGRAMS, startWith } from "./support.js";

/** What each stand-in bills for a model call. It makes one, and one more after each command. */
const CALL_TOKENS = 1020;
const commands = (count) => Array.from({ length: count }, () => ({ command: "ls" }));

describe.each(PROGRAMS)("under a budget, $runtime", (kind) => {
  const startCapped = (tokens, options) =>
    startWith(kind, {
      ...options,
      config: {
        budgets: { sender: { daily: { tokens } } },
        channels: { telegram: { streaming: { mode: "partial" } } },
      },
      defaults: { userTimezone: timeZone, models: { [kind.ref]: { params: { maxTokens: 1000 } } } },
    });
  const budgetLine = async (chat) => (await chat.say("/status"))[0].match(/💰.*/)[0];

  test.each(BACKENDS)("bills no more than the cap in turns that are stopped, on %s", async (store) => {
    const { chat, program } = await startCapped(12_000, { store });
    const isPreviewed = (text) => chat.telegram.calls.some(({ params }) => params.text?.includes(text));
    const isRefused = () => chat.shown(OWNER).includes(en.failure.own_daily_budget);

    for (let turns = 0; turns < 6 && !isRefused(); turns += 1) {
      const text = `Thinking about turn ${turns}.`;
      program.script([...commands(2), { text }, { until: "never" }]);
      const turn = await chat.send("go");
      await expect.poll(() => isPreviewed(text) || isRefused()).toBe(true);
      await chat.say("/stop");
      await turn.settled();
    }
    expect(program.runs().length).toBeGreaterThan(1);
    expect(program.runs().length * 3 * CALL_TOKENS).toBeLessThanOrEqual(12_000);
    expect(isRefused()).toBe(true);
  });

  test("is ended in the middle of a turn that reaches the cap", async () => {
    const { chat, program } = await startCapped(12_000);
    program.script([...commands(14), { text: "Done." }]);
    expect(await chat.say("go")).toContain(en.failure.own_daily_budget);
  });

  test("pays what it reports for a turn that ends", async () => {
    const { chat, program } = await startCapped(50_000);
    program.script([...commands(4), { text: "Done." }]);
    expect(await chat.say("go")).toEqual(["Done."]);
    expect(await budgetLine(chat)).toBe("💰 Your budget today: 44.9k of 50k tokens left");
  });
});
