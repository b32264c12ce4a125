import { expect, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { picture } from "../sending/support.js";
import { countDraftFiles } from "./in-page.js";
import { openApp, textOf } from "./support.js";

const bill = { name: "bill.txt", mimeType: "text/plain", buffer: Buffer.from("Twelve plums.") };
const said = (page) => expect.poll(() => page.locator(".user > p").allTextContents());

/** While `line.isDeaf`, the page hears nothing from the gateway. */
const over = (line) => (page) =>
  page.routeWebSocket(/\/ws$/, (socket) =>
    socket.connectToServer().onMessage((frame) => line.isDeaf || socket.send(frame)),
  );

const storedFiles = (page) => page.evaluate(countDraftFiles);

test("a draft keeps its files through another chat and a reload, and has a row until signing out removes it", async () => {
  const bot = await startGateway();
  const page = await openApp(bot);
  await page.box.fill("pay this");
  await page.locator("[type=file]").setInputFiles(bill);
  await page.button("New chat").click();
  await expect.poll(() => page.box.inputValue()).toBe("");
  await page.visit("pay this");
  await expect.poll(() => storedFiles(page)).toBe(1);
  await page.reload();
  await page.box.press("Enter");
  await bot.untilModelIsAsked();
  expect(JSON.stringify(bot.lastRequest().body)).toContain("Twelve plums.");
  await expect.poll(() => storedFiles(page)).toBe(0);

  await page.box.fill("a secret");
  await page.locator("[type=file]").setInputFiles(bill);
  await page.button("Sign out").click();
  await expect.poll(() => storedFiles(page)).toBe(0);
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain("secret");
});

test("keys typed after Enter are kept, and what was unconfirmed at a reload is stored once", async () => {
  const [bot, line] = [await startGateway(), {}];
  const page = await openApp(bot, { before: over(line) });
  await page.box.fill("one");
  line.isDeaf = true;
  await page.keyboard.type("\ntwo\nthr");
  await bot.untilModelIsAsked();
  expect([await page.box.inputValue(), await page.locator(".unsent bdi").allInnerTexts()]).toEqual([
    "thr",
    ["one", "two"],
  ]);

  line.isDeaf = false;
  await page.reload();
  await said(page).toEqual(["one", "two"]);
  await expect.poll(() => page.locator(".unsent").count()).toBe(0);
  expect(await page.box.inputValue()).toBe("thr");
});

test("a paste keeps its text and its picture, a file is dropped anywhere, and the picture shows once sent", async () => {
  const page = await openApp(await startGateway(), { permissions: ["clipboard-read", "clipboard-write"] });
  await page.box.focus();
  await page.evaluate(
    (bytes) => {
      const image = new Blob([new Uint8Array(bytes)], { type: "image/png" });
      return navigator.clipboard.write([new ClipboardItem({ "text/plain": "A chart", "image/png": image })]);
    },
    [...(await picture(40, 30))],
  );
  await page.keyboard.press("Control+V");
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["<svg/>"], "a.svg", { type: "image/svg+xml" }));
    return transfer;
  });
  await page.locator("h1").dispatchEvent("drop", { dataTransfer });
  await expect.poll(() => page.locator(".attached bdi").allInnerTexts()).toEqual(["image.png", "a.svg"]);

  await page.box.press("Enter");
  await said(page).toEqual(["A chart"]);
  await expect
    .poll(() => page.locator(".user img").evaluateAll((all) => all.map((it) => it.naturalWidth)))
    .toEqual([40]);
  await page.button("Download a.svg").waitFor();
});

test("a message that is too long stays in the box, and says so in words", async () => {
  const page = await openApp(await startGateway());
  await page.box.fill("word ".repeat(40_001));
  await textOf(page.getByRole("alert")).toContain("200,000 characters at most");
  expect(await page.button("Send").isDisabled()).toBe(true);
});
