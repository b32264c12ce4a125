import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bookCalls } from "../../src/state/usage/ledger.js";
import { commitTo, READER, startGateway } from "../gateway/support.js";
import { MEMBER, STRANGER } from "../support/world.js";
import { busyBot, usage } from "./busy-bot.js";
import { openApp, textOf } from "./support.js";

const daily = (tokens) => ({ daily: { tokens } });
async function cellsOf(page) {
  const rows = await page.locator("tbody tr, tfoot tr").allInnerTexts();
  return rows.map((row) =>
    row.split("\t").map((cell) =>
      cell
        .replace(/[\u2068\u2069]/g, "")
        .replace(/\s+/g, " ")
        .trim(),
    ),
  );
}

test("usage is split by model, person and group, says what is unknown, and puts heartbeats on nobody", async () => {
  const bot = await busyBot();
  bot.model.script.push({ text: "HEARTBEAT_OK", usage }, { text: "Hello.", usage: null });
  await (await bot.join()).call("heartbeat.run", {});
  await bot.say("hi", { chat: { id: -100, type: "supergroup", title: "=Book Club" } });
  const page = await openApp(bot);
  await page.visit("Usage");
  await textOf(page.locator(".totals")).toMatch(/Spend\s+at least .\$0.90.\s+Tokens\s+at least .220k/);
  await page.getByText("Days are in the time zone").waitFor();

  await page.visit("By person");
  await expect
    .poll(() => cellsOf(page))
    .toEqual([
      ["Heartbeats", "1", "110,000", "$0.4500"],
      ["User1 telegram:1", "2", "at least 110,000", "at least $0.4500"],
      ["Total", "3", "at least 220,000", "at least $0.9000"],
    ]);
  await page.visit("By group");
  await expect.poll(() => cellsOf(page)).toContainEqual(["=Book Club telegram:-100", "1", "unknown", "unknown"]);
  const [file] = await Promise.all([page.waitForEvent("download"), page.button("Download CSV").click()]);
  expect(readFileSync(await file.path(), "utf8")).toContain("telegram:-100,'=Book Club,UTC,1,,,,,,,1,1");

  await page.visit("=Book Club");
  await expect.poll(() => cellsOf(page)).toHaveLength(2);
  await page.visit("telegram:1");
  await page.getByRole("heading", { name: "User1" }).waitFor();
});

test("any day can be chosen, every row is reachable, and the rows add up", async () => {
  const bot = await startGateway();
  const call = {
    model: "m/m",
    usage: { input: 1, output: 0, cacheRead: 0, cacheWrite: 0, total: 1, cost: { nanoUsd: 140_000 } },
  };
  const book = (id, date) =>
    bookCalls([call], { session: "s", sender: `telegram:${id}`, agent: "main", cause: "chat", date });
  await commitTo(bot, [...Array.from({ length: 30 }, (_, id) => book(id, "2025-03-02")), book(0, "2025-03-01")].flat());
  const page = await openApp(bot);
  await page.visit("Usage");
  await page.getByText("Nothing used").waitFor();
  await page.getByLabel("To", { exact: true }).fill("2025-03-02");
  await page.visit("By person");

  const steps = async () => (await cellsOf(page)).map((cells) => Number(cells[3].replace(/\D/g, "")));
  for (const rows of [21, 30]) {
    await expect.poll(steps).toHaveLength(rows + 1);
    const all = await steps();
    expect([all.pop(), all.reduce((sum, each) => sum + each)]).toEqual([42, 42]);
    if (rows === 21) await page.button("And 10 more").click();
  }
});

test("a budget is shown as it is enforced, and only to whom it applies", async () => {
  const bot = await startGateway({
    config: {
      budgets: { stranger: daily(5000), people: { "telegram:3": daily(180_000) } },
      channels: { telegram: { groupPolicy: "open", groups: { "*": {} } } },
    },
  });
  bot.model.respond = () => ({ text: "Yes.", usage });
  for (const from of [MEMBER, 3, MEMBER]) expect(await bot.say("hi", { from })).toEqual(["Yes."]);
  expect(await bot.say("and now?", { from: 3 })).toEqual([expect.stringContaining("budget")]);

  const page = await openApp(bot);
  await page.visit("Usage");
  await textOf(page.card("Budgets")).toMatch(/User3.*Refused for budget\s+110k \/ 180k$/);
  expect(
    await page
      .card("Budgets")
      .getByRole("meter")
      .evaluateAll((all) => all.map(({ value }) => value)),
  ).toEqual([1]);
  await page.visit("People");
  await page.visit("Near a cap");
  await expect.poll(() => page.locator(".sessions .name").allInnerTexts()).toEqual(["User3"]);
  await page.locator(".sessions a").click();
  await page.visit("main:telegram:default:direct:3");
  await expect.poll(async () => (await page.shown()).slice(2)).toEqual(["and now?", expect.stringContaining("budget")]);
});

test("each payer is listed with the budget that holds for it, the fullest first", async () => {
  const budgets = {
    sender: daily(900_000),
    stranger: daily(200_000),
    agent: daily(1e6),
    people: { "slack:U1": daily(5000) },
  };
  const bot = await startGateway({ config: { budgets, channels: { telegram: { dmPolicy: "open" } } } });
  bot.model.respond = () => ({ text: "Yes.", usage });
  for (const from of [MEMBER, STRANGER]) await bot.say("hi", { from });

  const rows = (await (await bot.join({ token: READER })).call("usage.budgets", {})).budgets;
  expect(rows.map(({ payer, spent, limit }) => [payer.id, spent, limit])).toEqual([
    ["telegram:9", 110_000, 200_000],
    ["main", 220_000, 1e6],
    ["telegram:2", 110_000, 900_000],
    ["slack:U1", 0, 5000],
  ]);
});
