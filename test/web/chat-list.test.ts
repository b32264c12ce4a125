import { expect, test } from "vitest";
import { READER, startGateway, WRITER } from "../gateway/support.js";
import { openApp, PHONE, seriousFaults, textOf } from "./support.js";

const titles = (page) => expect.poll(() => page.locator(".chats a").allInnerTexts());

test("every chat can be reached, searched, renamed and deleted, by its own person alone", async () => {
  const bot = await startGateway();
  const [client, other] = [await bot.join({ token: WRITER }), await bot.join()];
  await client.send("/think high Call José", { chat: "old" });
  await other.send("Call the owner", { chat: "old" });
  await client.send("", { chat: "file", attachments: [{ name: "bill.txt", data: btoa("plums") }] });
  for (let i = 0; i < 50; i += 1) await client.send("/whoami", { chat: `chat-${i}` });
  const page = await openApp({ ...bot, token: WRITER });
  await page.button("Show more").click();
  await titles(page).toEqual([...Array(50).fill("/whoami"), "bill.txt", "Call José"]);

  const search = page.getByRole("searchbox");
  await search.fill("jose call");
  await titles(page).toEqual(["Call José"]);
  await page.visit("Call José");
  await page.button("Rename Call José").click();
  await page.getByLabel("Chat title").fill("Call Jose back");
  await page.keyboard.press("Enter");
  await titles(page).toEqual(["Call Jose back"]);
  expect(await seriousFaults(page)).toEqual([]);

  page.once("dialog", (dialog) => dialog.accept());
  await page.button("Delete Call Jose back").click();
  await textOf(page.locator(".rows")).toBe("No chat matches");
  await expect.poll(page.shown).toEqual([]);
  expect((await client.call("chat.history", { chat: "old" })).messages).toEqual([]);
  expect((await other.call("chat.list", {})).chats).toEqual([{ chat: "old", title: "Call the owner" }]);
  await client.send("Afresh", { chat: "old" });
  await search.fill("afresh");
  await titles(page).toEqual(["Afresh"]);
});

test("a stale link leaves a browser signed in, a whole link is a token, and a reader lands on the sessions", async () => {
  const bot = await startGateway();
  const page = await openApp(bot);
  await page.send("hi");
  await page.goto(`${bot.url}/?again#token=stale`);
  await expect.poll(page.shown).toEqual(["hi", "echo: hi"]);

  await page.button("Sign out").click();
  await page.getByLabel("Token").fill(` ${bot.url}/#token=${READER} `);
  await page.keyboard.press("Enter");
  await textOf(page.locator("h1")).toBe("Sessions");
  expect(await page.getByRole("link", { name: "Chat", exact: true }).count()).toBe(0);
});

test("on a phone the pickers are one row, high enough for a finger", async () => {
  const page = await openApp(await startGateway(), PHONE);
  const [first, last] = await Promise.all(["Model", "Reasoning"].map((name) => page.picker(name).boundingBox()));
  expect(first.height).toBeGreaterThanOrEqual(44);
  expect(last.y).toBe(first.y);
});
