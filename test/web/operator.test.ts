import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { enterInDirectory } from "../../src/state/sessions/directory.js";
import { touchSession } from "../../src/state/sessions/session.js";
import { appendToTranscript } from "../../src/state/sessions/transcript.js";
import { commitTo, READER, startGateway } from "../gateway/support.js";
import { MEMBER, STRANGER } from "../support/world.js";
import { openApp, PHONE, seriousFaults, textOf } from "./support.js";

const keyOf = (id) => `main:telegram:default:direct:${id}`;
const usage = { prompt_tokens: 100_000, completion_tokens: 10_000 };

/** A bot with something on every page. */
async function busyBot(backend) {
  const bot = await startGateway({
    backend,
    files: { "HEARTBEAT.md": "- Check the oven" },
    config: {
      channels: { telegram: { dmPolicy: "pairing" } },
      agents: { defaults: { heartbeat: { every: "6h" } } },
      models: {
        providers: { mock: { models: ["smart", "deep"].map((id) => ({ id, cost: { input: 3, output: 15 } })) } },
      },
      budgets: { sender: { daily: { usd: 5 } } },
    },
  });
  bot.model.script.push({ text: "Lost words.", usage });
  bot.telegram.failures.push({ status: 403, description: "Forbidden: bot was blocked by the user" });
  await bot.say("one");
  await bot.say("hello", { from: STRANGER });
  await (await bot.join()).call("cron.add", { prompt: "Water the plants", every: "1d" });
  return bot;
}

test("the app is at most 100 kB gzipped", () => {
  const files = readdirSync("dist/web", { recursive: true }).filter((name) => name.includes("."));
  expect(files.filter((name) => name.endsWith(".js"))).not.toEqual([]);
  const bytes = files.reduce((sum, name) => sum + gzipSync(readFileSync(join("dist/web", name))).length, 0);
  expect(bytes).toBeLessThanOrEqual(100_000);
});

test("sessions are paged, searched and read, and their overrides are set, followed and cleared", async () => {
  const bot = await startGateway();
  const lines = Array.from({ length: 60 }, (_, i) => `Line ${i}`);
  await bot.say("hi", { from: MEMBER });
  await commitTo(bot, [
    ...lines.flatMap((name, i) => [
      ...touchSession(keyOf(100 + i), i + 1),
      ...enterInDirectory(keyOf(100 + i), { name }, i + 1),
    ]),
    appendToTranscript(
      keyOf(MEMBER),
      lines.map((text) => ({ type: "user", text, note: "" })),
      1,
    ),
  ]);
  const page = await openApp(bot);
  const listed = () => expect.poll(() => page.locator(".sessions .name").allInnerTexts());
  await page.visit("Sessions");
  await listed().toEqual(["User2", ...lines.slice(11).reverse()]);
  await page.button("Next").click();
  await listed().toEqual(lines.slice(0, 11).reverse());
  await page.button("Previous").click();
  await listed().toHaveLength(50);
  await page.getByRole("searchbox").fill("nobody");
  await page.getByText("No session matches").waitFor();
  await page.getByRole("searchbox").fill("user2");
  await listed().toEqual(["User2"]);

  await page.locator(".sessions a").click();
  await page.button("Show earlier messages").click();
  await expect.poll(page.shown).toEqual(["hi", "echo: hi", ...lines]);

  const client = await bot.join();
  const stored = () => expect.poll(async () => (await client.call("sessions.get", { key: keyOf(MEMBER) })).overrides);
  await bot.say("/think:high", { from: MEMBER });
  await expect.poll(() => page.picked("Thinking")).toBe("High");
  await page.picker("Tool details").selectOption("full");
  await stored().toEqual({ think: "high", verbose: "full" });
  await page.picker("Thinking").selectOption({ label: "Inherited: Medium" });
  await stored().toEqual({ verbose: "full" });
});

test("usage shows spend and tokens by day, model, sender and cause, and budgets", async () => {
  const page = await openApp(await busyBot());
  await page.visit("Usage");
  await textOf(page.locator(".totals")).toMatch(/Spend\s+\$0.45\s+Tokens\s+110k\s+Model calls\s+1/);
  expect(await page.card("By day").getByRole("img").getAttribute("aria-label")).toContain("$0.45 · 110k");
  for (const [by, name] of Object.entries({ model: "mock/smart", sender: "telegram:1", cause: "Chats" })) {
    await textOf(page.card(`By ${by}`)).toContain(`${name}\n$0.45 · 110k`);
  }
  await textOf(page.card("Budgets")).toMatch(/telegram:1 · Today\s+\$0.45 \/ \$5.00/);
  await page.picker("Measure").selectOption("tokens");
  await textOf(page.card("By day")).toContain("110k");
});

test("each payer is listed with the budget that holds for it, the fullest first", async () => {
  const daily = (tokens) => ({ daily: { tokens } });
  const budgets = {
    sender: daily(900_000),
    stranger: daily(200_000),
    agent: daily(1e6),
    people: { "slack:U1": daily(5) },
  };
  const bot = await startGateway({ config: { budgets, channels: { telegram: { dmPolicy: "open" } } } });
  bot.model.respond = () => ({ text: "Yes.", usage });
  for (const from of [MEMBER, STRANGER]) await bot.say("hi", { from });

  const rows = (await (await bot.join({ token: READER })).call("usage.budgets", {})).budgets;
  expect(rows.map(({ payer, spent, limit }) => [payer.id, spent, limit])).toEqual([
    ["telegram:9", 110_000, 200_000],
    ["main", 220_000, 1e6],
    ["telegram:2", 110_000, 900_000],
    ["slack:U1", 0, 5],
  ]);
});

test("activity shows channels and schedules, retries a reply and lets a stranger in, for an admin only", async () => {
  const bot = await busyBot();
  const reader = await openApp({ ...bot, token: READER });
  await reader.visit("Activity");
  await textOf(reader.card("Undelivered replies")).toContain("Lost words.");
  expect(await reader.card("Activity").getByRole("button").count()).toBe(0);

  const page = await openApp(bot);
  await page.visit("Activity");
  await textOf(page.card("Channels")).toMatch(/telegram:default\s+Connected/);
  await page.button("Retry").click();
  await expect.poll(() => bot.shown()).toEqual(["Lost words."]);
  await textOf(page.card("Undelivered replies")).toContain("No reply has failed");
  await page.button("Approve").click();
  await textOf(page.card("Pairing requests")).toContain("Nobody is waiting");
  expect((await bot.say("again", { from: STRANGER })).at(-1)).toBe("echo: again");

  bot.model.script.push({ text: "HEARTBEAT_OK" });
  await page.card("Heartbeats").getByRole("button").click();
  await textOf(page.card("Heartbeats")).toContain("nothing to report");
  await textOf(page.card("Schedules")).toContain("Water the plants");
  page.once("dialog", (dialog) => dialog.accept());
  await page.button("Remove").click();
  await textOf(page.card("Schedules")).toContain("Nothing is scheduled");
});

test.each([
  ["in English, light, on a desktop", { colorScheme: "light" }, "ltr", "Activity"],
  ["in Persian, dark, on a phone", { ...PHONE, colorScheme: "dark", locale: "fa-IR" }, "rtl", "فعالیت"],
  ["in Arabic, on a phone, on Redis", { ...PHONE, locale: "ar-EG", backend: "redis" }, "rtl", "النشاط"],
])("%s, every page fits and axe finds no serious fault", async (_, { backend, ...options }, direction, lastTitle) => {
  const page = await openApp(await busyBot(backend), options);
  await page.send("سلام");
  const check = async (ready) => {
    await page.locator(ready).first().waitFor();
    expect(await seriousFaults(page)).toEqual([]);
    const overflows = (all) => all.some((each) => each.scrollWidth > each.clientWidth);
    expect(await page.locator("html, .scroller").evaluateAll(overflows)).toBe(false);
  };
  const go = async (name) => {
    if (options.isMobile) await page.locator("[popovertarget]").tap();
    await page.locator(`nav [href="#${name}"]`).click();
  };

  await check(".answer footer");
  await go("sessions");
  await check(".sessions a");
  await page.locator(".sessions a").first().click();
  await check(".answer");
  await go("usage");
  await check(".column > .card .bar");
  await go("activity");
  await check(".last-run, .badge.bad");
  expect([await page.getAttribute("html", "dir"), await page.innerText("h1")]).toEqual([direction, lastTitle]);
});

test("a chosen theme and language are kept", async () => {
  const page = await openApp(await startGateway(), { colorScheme: "light" });
  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const light = await background();
  await page.picker("Theme").selectOption("dark");
  await page.picker("Language").selectOption("ar");
  await page.getByRole("heading", { name: "المحادثة" }).waitFor();
  expect(await background()).not.toBe(light);
});
