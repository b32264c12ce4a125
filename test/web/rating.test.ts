import { expect, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { openApp, seriousFaults } from "./support.js";

test("a thumb under an answer is recorded, shows again after a reload, and is taken back by a second press", async () => {
  const bot = await startGateway();
  const [page, operator] = [await openApp(bot), await bot.join()];
  const total = async () => (await operator.call("feedback.report", {})).total;
  await page.send("hello");
  await page.button("Good answer").click();
  await page.button("Bad answer").click();
  await expect.poll(total).toEqual({ up: 0, down: 1 });

  await page.reload();
  const chosen = page.getByRole("button", { name: "Bad answer", pressed: true });
  await chosen.waitFor();
  expect(await seriousFaults(page)).toEqual([]);
  await chosen.click();
  await expect.poll(total).toEqual({ up: 0, down: 0 });
});
