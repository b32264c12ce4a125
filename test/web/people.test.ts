import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { backUp } from "../state/back-up.js";
import { STRANGER } from "../support/world.js";
import { busyBot } from "./busy-bot.js";
import { openApp, textOf } from "./support.js";

test("an approved person is listed, and is banned, exported, revoked and erased", async () => {
  const bot = await busyBot();
  const page = await openApp(bot);
  const listed = () => expect.poll(() => page.locator(".sessions .name").allInnerTexts());
  const press = async (button, said) => {
    await page.button(button).click();
    await page.getByText(said).waitFor();
  };
  await page.visit("Activity");
  await press("Approve", "They are listed under People");
  await page.visit("People");
  await listed().toEqual(["User1", "User9"]);
  await page.visit("Approved");
  await listed().toEqual(["User9"]);
  await page.locator(".sessions a").click();

  await page.picker("Length of a ban").selectOption("1d");
  await press("Ban", "They are banned.");
  await textOf(page.card("Access")).toMatch(/Banned.*until/);
  expect((await bot.say("hello?", { from: STRANGER })).join()).not.toContain("echo");
  await press("Lift ban", "The ban is lifted.");
  expect(await bot.say("again", { from: STRANGER })).toEqual(["echo: again"]);

  const [file] = await Promise.all([page.waitForEvent("download"), page.button("Export").click()]);
  expect(readFileSync(await file.path(), "latin1")).toMatch(/^PK.*README\.txt/s);
  await press("Revoke", "Their approval is revoked.");
  page.once("dialog", (dialog) => dialog.accept());
  await press("Erase", "Their data is erased.");
  await page.visit("People");
  await listed().toEqual(["User1"]);
  const index = JSON.stringify((await backUp(bot)).filter(({ key }) => key.startsWith("search:")));
  expect([/telegram:1"/.test(index), /:9"/.test(index)]).toEqual([true, false]);
});
