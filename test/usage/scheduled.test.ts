import { expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { DAY, HOUR, startClockwork } from "../schedule/clockwork.js";

const using = (total, text) => ({ text, usage: { input: total, output: 0, cacheRead: 0, cacheWrite: 0, total } });

test.each([
  ["nothing", 5000],
  ["too little for its prompt", 4700],
])("with %s left, beats are skipped until the local midnight, and chat goes on", async (_, tokens) => {
  const bot = await startClockwork({
    now: "2027-06-01T16:00Z",
    heartbeat: { every: "1h", prompt: "Check." },
    config: {
      agents: { defaults: { userTimezone: "Asia/Tehran" } },
      budgets: { heartbeat: { daily: { tokens: 5000 } }, sender: { daily: { tokens: 3000 } } },
    },
  });
  bot.model.script.push(using(tokens, "HEARTBEAT_OK"), { text: "Hello." });
  await bot.pass(2 * HOUR);
  await bot.say("hi");
  await bot.pass(3 * HOUR);

  expect(await bot.outcomes()).toEqual(["silent", "budget_spent", "budget_spent", "budget_spent", "silent"]);
  expect(bot.sent).toEqual([expect.stringMatching(/^owner: 💰 .* heartbeat of main .* used today/), "owner: Hello."]);
});

test("a job is on its creator's budget, who hears of the first run that is skipped", async () => {
  const config = { budgets: { sender: { monthly: { tokens: 5000 } } } };
  const bot = await startClockwork({ now: "2027-06-27T08:00Z", heartbeat: { every: 0 }, config });
  await bot.useTool({ action: "add", prompt: "Say: tea time.", every: "1d" }, { from: "ann" });
  bot.model.respond = () => using(4780, "Tea time.");
  await bot.pass(4 * DAY);

  expect(bot.times().slice(2)).toEqual(["06-28T08:00", "07-01T08:00"]);
  expect(bot.sent.filter((line) => line.startsWith("ann"))).toEqual([
    "ann: Tea time.",
    `ann: ${en.schedule.jobFailed("Say: tea time.")}\n${en.failure.own_monthly_budget}`,
    "ann: Tea time.",
  ]);
});

test("the owner hears once a day of a heartbeat whose budget is too small for any beat", async () => {
  const config = { budgets: { heartbeat: { daily: { tokens: 10 } } } };
  const bot = await startClockwork({ heartbeat: { every: "1h" }, config });
  await bot.pass(3 * HOUR);
  expect(await bot.outcomes()).toEqual(Array(3).fill("budget_spent"));
  expect(bot.sent).toEqual([expect.stringMatching(/^owner: 💰.*heartbeat/)]);
});
