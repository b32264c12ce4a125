import { expect, test } from "vitest";
import { READER, startGateway } from "../gateway/support.js";
import { spawnIn } from "../support/cli.js";
import { MEMBER, STRANGER } from "../support/world.js";
import { BLOCKED, busyBot } from "./busy-bot.js";
import { openApp, textOf } from "./support.js";

async function openActivity(bot) {
  const page = await openApp(bot);
  await page.visit("Activity");
  return page;
}

test("a reader sees everything, and has no buttons", async () => {
  const page = await openActivity({ ...(await busyBot()), token: READER });
  await textOf(page.card("Channels")).toMatch(/telegram:default\s+Connected/);
  await textOf(page.card("Undelivered replies")).toContain("Lost words.");
  await textOf(page.card("Schedules")).toContain("Water the plants");
  expect(await page.card("Activity").getByRole("button").count()).toBe(0);
});

test("one gesture approves one stranger, says so, and keeps the keyboard's place", async () => {
  const bot = await busyBot();
  await bot.say("me too", { from: 10 });
  const page = await openActivity(bot);
  const approve = page.button("Approve").first();
  await approve.scrollIntoViewIfNeeded();
  const { x, y } = await approve.boundingBox();

  await page.mouse.click(x + 9, y + 9);
  await textOf(page.card("Pairing requests")).toMatch(/Approved .User9./);
  await page.mouse.click(x + 9, y + 9, { clickCount: 2 });
  await page.keyboard.press("Enter");
  expect(await approve.evaluate((button) => button === document.activeElement)).toBe(true);

  expect((await bot.say("again", { from: STRANGER })).at(-1)).toBe("echo: again");
  const { requests } = await (await bot.join()).call("pairing.list", {});
  expect(requests.map(({ person }) => person)).toEqual(["telegram:10"]);
});

test("a retry sends only what is missing, and a dismissed reply is never sent", async () => {
  const bot = await startGateway();
  let sends = 0;
  bot.telegram.beforeCall = (method) => {
    if (method === "sendMessage" && [2, 3].includes(++sends)) bot.telegram.failures.push({ ...BLOCKED });
  };
  bot.model.script.push({ text: ["A", "B", "C"].map((letter) => letter.repeat(3500)).join("\n\n") });
  await bot.say("long");
  await bot.say("never mind", { from: MEMBER });

  const page = await openActivity(bot);
  await textOf(page.card("Undelivered replies")).toContain("Parts that arrived: 1");
  await page.button("Dismiss").last().click();
  await page.button("Retry").first().dblclick();
  await expect.poll(() => bot.shown().map((text) => text[0])).toEqual(["A", "B", "C"]);
  await page.reload();
  await textOf(page.card("Undelivered replies")).toContain("No reply has failed");
  expect(bot.shown(MEMBER)).toEqual([]);
});

test("a reply that is refused again can be retried again", async () => {
  const bot = await busyBot();
  const page = await openActivity(bot);
  bot.telegram.failures.push({ ...BLOCKED });
  await page.button("Retry").click();
  await expect.poll(() => page.button("Retry").count()).toBe(2);
  await page.button("Retry").last().click();
  await expect.poll(() => bot.shown()).toEqual(["Lost words."]);
});

test("a run that the platform refused is not shown as sent, until a retry delivers it", async () => {
  const bot = await busyBot();
  const client = await bot.join();
  const page = await openActivity(bot);
  for (const card of ["Heartbeats", "Schedules"]) {
    bot.model.script.push({ text: `From ${card}.` });
    bot.telegram.failures.push({ ...BLOCKED });
    await page.card(card).getByRole("button", { name: "Run now" }).click();
    await textOf(page.card(card).locator(".last-run .bad")).toMatch(/not delivered: .*blocked/);
  }
  const { stdout } = await spawnIn(bot, ["cron", "list"]).ended;
  expect(stdout).toMatch(/Last run: not delivered: .*blocked/);
  await page.getByText("Latest beats").click();
  await textOf(page.locator(".beats li")).toContain("not delivered");

  const [, ofBeat, ofJob] = (await client.call("undelivered.list", {})).replies;
  await client.call("undelivered.dismiss", { id: ofBeat.id });
  await client.call("undelivered.retry", { id: ofJob.id });
  await expect.poll(async () => (await client.call("cron.list", {})).jobs[0].lastRun.outcome.kind).toBe("sent");
  expect((await client.call("heartbeat.list", {})).heartbeats[0].beats[0].outcome.kind).toBe("undelivered");
});

test("a schedule is added, edited and removed, and its chat is listed with its prompt marked", async () => {
  const bot = await startGateway();
  const client = await bot.join();
  const job = async () => (await client.call("cron.list", {})).jobs[0];
  const page = await openActivity(bot);
  async function save(button, fields) {
    if (button) await page.button(button).click();
    for (const [name, text] of Object.entries(fields))
      await page.getByRole("textbox", { name, exact: true }).fill(text);
    await page.button("Save").click();
  }

  await save("Add a schedule", { Prompt: "Water the plants", When: "soon", "Posts to": "telegram:2" });
  await textOf(page.getByRole("alert")).toContain("soon");
  await save(undefined, { When: "2h" });
  await textOf(page.card("Schedules")).toMatch(/Posts to .telegram:2/);
  const { id, dueAtMs } = await job();

  await save("Edit", { Prompt: "Feed the cat" });
  await textOf(page.card("Schedules").locator(".name")).toBe("Feed the cat");
  expect(await job()).toMatchObject({ id, dueAtMs, person: "telegram:2" });
  await save("Edit", { When: "3h", "Posts to": "telegram:3" });
  await expect.poll(job).toMatchObject({ id, timing: { kind: "every", text: "3h" }, person: "telegram:3" });

  await page.card("Schedules").getByRole("button", { name: "Run now" }).click();
  await textOf(page.card("Schedules")).toMatch(/Result: .sent/);
  page.once("dialog", (dialog) => dialog.accept());
  await page.button("Remove").click();
  await expect.poll(job).toBeUndefined();
  await page.getByRole("link", { name: /telegram:3/ }).click();
  await page.locator(".sessions a").click();
  await textOf(page.locator(".message.notice")).toMatch(/Feed the cat\s+.Scheduled prompt/);
});
