import { expect, test } from "vitest";
import { directionOf } from "../../src/base/direction.js";
import { startGateway } from "../gateway/support.js";
import { asDrawn } from "./in-page.js";
import { openApp } from "./support.js";

const QUESTION = "Docker را چطور روی Ubuntu نصب کنم؟";

test.each([
  [QUESTION, "rtl"],
  ["Docker چیست؟", "rtl"],
  ["این را بزن: `sudo apt install docker io and more words`", "rtl"],
  ["The word سلام means hello.", "ltr"],
  ["سلام is how people in Iran say hello.", "ltr"],
  ["12:30", "ltr"],
])("%s reads %s", (text, direction) => expect(directionOf(text)).toBe(direction));

test("a question, a list and a table that open with a Latin word read right to left, and C++ stays whole", async () => {
  const bot = await startGateway();
  const page = await openApp(bot);
  const table = "| Name | توضیح |\n| - | - |\n| C++ | زبانی سریع و قدیمی است |";
  bot.model.script.push({ text: `- Docker را نصب کنید\n- Ubuntu\n\n${table}\n\nAll done.` });
  await page.send(QUESTION);
  await page.button("Answer again").waitFor();
  const blocks = page.locator(".user > p, .answer .prose > *");
  const directions = await blocks.evaluateAll((all) => all.map((it) => getComputedStyle(it).direction));
  expect(directions).toEqual(["rtl", "rtl", "rtl", "ltr"]);
  expect(await page.locator("table").evaluate(asDrawn, "C++")).toBe("C++");
  expect(await page.locator("td").first().textContent()).toBe("C++");
});

test("a schedule's prompt and a failure's cause are laid out as a message is", async () => {
  const bot = await startGateway({ config: { messages: { locale: "fa" } } });
  await (await bot.join()).call("cron.add", { prompt: QUESTION, every: "1d" });
  bot.model.script.push({ error: { status: 400 } });
  await bot.say("سلام");
  const page = await openApp(bot);
  await page.visit("Activity");
  expect(await page.card("Schedules").locator(".name").getAttribute("dir")).toBe("rtl");
  await page.button("Edit").click();
  expect(await page.locator("dialog textarea").getAttribute("dir")).toBe("rtl");

  await page.goto(`${bot.url}/#sessions?id=main:telegram:default:direct:1`);
  expect(await page.locator(".failure p").evaluate(asDrawn, "/new")).toBe("/new");
});

test("the Arabic help lists /think, on the web and in an app that lays out each line by its first letter", async () => {
  const bot = await startGateway({ config: { messages: { locale: "ar" } } });
  const page = await openApp(bot);
  await page.send("/help");
  expect(await page.locator(".notice > p").evaluate(asDrawn, "/think")).toBe("/think");

  bot.telegram.say(1, "/help");
  await expect.poll(() => bot.shown().join()).toContain("/think");
  const line = bot
    .shown()
    .join("\n")
    .split("\n")
    .find((each) => each.includes("/think"));
  const heading = page.locator("h1");
  await heading.evaluate((it, textContent) => Object.assign(it, { dir: "auto", textContent }), line);
  expect(await heading.evaluate((it) => getComputedStyle(it).direction)).toBe("rtl");
  expect(await heading.evaluate(asDrawn, "/think")).toBe("/think");
});
