import axe from "axe-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../support/chromium.mjs";

export const PHONE = { viewport: { width: 375, height: 720 }, isMobile: true, hasTouch: true };

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

/** Fails the test if any tab throws, breaks the content security policy, or asks another origin for anything. */
export async function openApp({ url, token }, { before, ...options } = {}) {
  const context = await browser.newContext({ locale: "en-US", ...options });
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  context.on(
    "request",
    (request) =>
      request
        .url()
        .replace(/^blob:/, "")
        .startsWith(url) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  const page = await context.newPage();
  await before?.(page);
  await page.goto(`${url}/#token=${token}`);
  return drive(page);
}

export function drive(page) {
  const box = page.locator("textarea");
  const picker = (name) => page.getByRole("combobox", { name, exact: true });
  return Object.assign(page, {
    box,
    picker,
    picked: (name) => picker(name).locator("option:checked").textContent(),
    button: (name) => page.getByRole("button", { name, exact: true }),
    card: (name) => page.getByRole("region", { name, exact: true }),
    visit: (name) => page.getByRole("link", { name, exact: true }).click(),
    shown: () => page.locator(".message > p, .message > .prose").allTextContents(),
    async send(text) {
      await box.fill(text);
      await page.locator(".box .primary").click();
      await expect.poll(() => box.inputValue()).toBe("");
      await page.locator(".unsent").waitFor({ state: "detached" });
    },
  });
}

export const textOf = (locator) => expect.poll(() => locator.innerText());

export async function seriousFaults(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
