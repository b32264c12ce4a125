import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { enterInDirectory } from "../../src/state/sessions/directory.js";
import { touchSession } from "../../src/state/sessions/session.js";
import { appendToTranscript } from "../../src/state/sessions/transcript.js";
import { commitTo, startGateway } from "../gateway/support.js";
import { MEMBER } from "../support/world.js";
import { busyBot } from "./busy-bot.js";
import { openApp, PHONE, seriousFaults, textOf } from "./support.js";

const keyOf = (id) => `main:telegram:default:direct:${id}`;

const searchBox = (page) => page.getByRole("searchbox", { name: "Search sessions" });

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
  await searchBox(page).fill("nobody");
  await page.getByText("No session matches").waitFor();
  await searchBox(page).fill("user2");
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

test("search finds an id, a new name, a username and a group's title, and Back keeps it", async () => {
  const bot = await startGateway({
    config: {
      channels: { telegram: { dmPolicy: "open", groups: { "*": { requireMention: false } }, groupPolicy: "open" } },
    },
  });
  const as = (first_name, fields) =>
    bot.telegram.say(1077, "hi", { from: { id: 1077, first_name, username: "pepe_77" }, ...fields });
  as("Joe");
  as("José García");
  as("José García", { chat: { id: -100, type: "supergroup", title: "Book Club" } });
  await bot.untilModelIsAsked(2);
  await expect.poll(() => bot.shown(-100)).toHaveLength(1);

  const page = await openApp(bot);
  await page.visit("Sessions");
  const finds = async (words, names) => {
    await searchBox(page).fill(words);
    await expect.poll(() => page.locator(".sessions .name").allInnerTexts()).toEqual(names);
  };
  for (const words of ["telegram:1077", "jose", "@pepe_77", "GARC j", keyOf(1077)]) {
    await finds("joe", []);
    await finds(words, ["José García"]);
  }
  await finds("book", ["Book Club"]);
  await page.locator(".sessions a").click();
  await page.getByRole("heading", { name: "Book Club" }).waitFor();
  await page.goBack();
  await expect.poll(() => searchBox(page).inputValue()).toBe("book");
});

test("a transcript shows what failed and why, and an admin pauses the bot and answers", async () => {
  const bot = await startGateway();
  bot.model.script.push({ error: { status: 400 } });
  await bot.say("a poisoned question", { from: MEMBER });
  const page = await openApp(bot);
  await page.visit("Sessions");
  await page.locator(".sessions a").click();
  await expect.poll(page.shown).toEqual(["a poisoned question", expect.stringContaining("rejected that request")]);

  await page.button("Pause the bot").click();
  await page.button("Resume the bot").waitFor();
  expect(await bot.say("anybody?", { from: MEMBER })).toEqual([]);
  await page.box.fill("A human here.");
  await page.button("Send").click();
  await expect.poll(() => bot.shown(MEMBER).at(-1)).toBe("A human here.");
  await expect.poll(async () => (await page.shown()).slice(2)).toEqual(["anybody?", "A human here."]);
  await page.button("Resume the bot").click();
  await page.button("Pause the bot").waitFor();
  bot.model.script.push({ text: "Back.", usage: { prompt_tokens: 64_000, completion_tokens: 0 } });
  await bot.say("again", { from: MEMBER });
  await textOf(page.locator(".context")).toContain("64k /");
  expect(JSON.stringify(bot.lastRequest().body)).toContain("A human here.");
  expect(JSON.stringify(bot.lastRequest().body)).not.toContain("poisoned");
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
  await go("people");
  await check(".sessions a");
  await page.locator(".sessions a").first().click();
  await check(".bar");
  await go("usage");
  await check(".column > .card .bar");
  await go("activity");
  await check(".last-run, .badge.bad");
  await page.locator(".items + .buttons button").click();
  await check("dialog form");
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
