import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { launch } from "puppeteer-core";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { provideProgram } from "../support/programs.js";
import { scratchFolder } from "../support/scratch.js";
import { asDrawn, countDraftFiles } from "../web/in-page.js";
import { debianProgram } from "./support/install.js";

let executablePath;
beforeAll(async () => {
  // Unpacked as the servers are, it would lack its libraries.
  provideProgram("firefox-esr", { "apt-get": "firefox-esr" });
  executablePath = await debianProgram("firefox-esr");
});

test("in Firefox, a draft and its file outlast a reload, and a Persian answer reads properly", async () => {
  const [bot, folder] = [await startGateway(), scratchFolder()];
  const browser = await launch({
    browser: "firefox",
    executablePath,
    env: { PATH: process.env.PATH, HOME: folder },
    // Firefox then looks up no name, and so reaches nothing but the bot.
    extraPrefsFirefox: { "network.dns.disabled": true },
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", ({ message }) => faults.push(message));

  await page.goto(`${bot.url}/#token=${bot.token}`);
  await page.waitForSelector("textarea");
  await page.type("textarea", "Docker چیست؟");
  writeFileSync(join(folder, "notes.txt"), "Twelve plums.");
  await (await page.$("[type=file]")).uploadFile(join(folder, "notes.txt"));
  await expect.poll(() => page.evaluate(countDraftFiles)).toBe(1);
  await page.reload();

  bot.model.script.push({ text: "| Name | توضیح |\n| - | - |\n| C++ | زبانی سریع است |" });
  await page.locator(".box .primary").click();
  const table = await page.waitForSelector(".answer:not([aria-busy]) table");
  expect(JSON.stringify(bot.lastRequest().body)).toContain("Twelve plums.");
  expect(await page.$eval(".user > p", (it) => [it.textContent, it.dir])).toEqual(["Docker چیست؟", "rtl"]);
  expect(await table.evaluate(asDrawn, "C++")).toBe("C++");
  expect(faults).toEqual([]);
});
