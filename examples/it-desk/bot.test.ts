import { slack } from "natter/slack";
import { FakeSlack, scriptedModel, type TestBotOptions, testBot } from "natter/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import manifest from "../../docs/slack-manifest.json" with { type: "json" };
import { type ItDeskOptions, itDesk } from "./bot.ts";
import type { Desk } from "./desk.ts";

const TOKEN = "a-token-for-the-test";
const ann = { from: "ann" };
const headset = { item: "headset", dollars: 80 };

async function start({ channels, ...options }: Partial<ItDeskOptions> & Pick<TestBotOptions, "channels"> = {}) {
  const desk = {
    openTicket: vi.fn<Desk["openTicket"]>(async () => 7),
    listTickets: vi.fn<Desk["listTickets"]>(async () => [{ id: 7, status: "open", subject: '=1+1, or "two"' }]),
    resetPassword: vi.fn<Desk["resetPassword"]>(),
    refund: vi.fn<Desk["refund"]>(),
  };
  // Once its script has run out, the model repeats the last thing that it was told.
  const model = scriptedModel(({ messages }) => ({ text: messages.at(-1)?.text }));
  const bot = itDesk({
    desk,
    managers: { people: ["test:dana", "test:ann"], chat: "test:managers" },
    alerts: { token: TOKEN, to: "test:ops" },
    ...options,
  });
  const chat = await testBot({ ...bot, model, channels, access: { dmPolicy: "open", groupPolicy: "open" } });
  onTestFinished(() => chat.stop());
  return { chat, desk, model };
}

test("answers anyone from the handbook, and names the document", async () => {
  const { chat, model } = await start();
  model.script.push({ call: "memory_search", input: { query: "connect VPN" } });
  expect(await chat.say("How do I get on the VPN?", ann)).toEqual([
    expect.stringMatching(/handbook\/vpn\.md.*vpn\.example\.com/s),
  ]);
});

test("/ticket opens a ticket, with no model call", async () => {
  const { chat, desk, model } = await start();
  expect(await chat.say("/ticket", ann)).toEqual([expect.stringContaining("Say what is wrong")]);
  expect(await chat.say("/ticket printer is broken", ann)).toEqual(["Opened ticket 7."]);
  expect(desk.openTicket.mock.calls.map(([ticket]) => ticket)).toMatchObject([
    { person: "test:ann", subject: "printer is broken" },
  ]);
  expect(model.requests).toEqual([]);
});

test("a reset waits for the person who asked", async () => {
  const { chat, desk, model } = await start();
  model.script.push({ call: "reset_password", input: { system: "vpn" } });
  await chat.say("Reset my VPN password.", { ...ann, group: "help" });
  await chat.press("Approve", { from: "bob", group: "help" });
  expect(desk.resetPassword).not.toHaveBeenCalled();

  expect(await chat.press("Approve", { ...ann, group: "help" })).toEqual(["Approved.", "The link has been emailed."]);
  expect(desk.resetPassword).toHaveBeenCalledExactlyOnceWith({ person: "test:ann", system: "vpn" }, expect.anything());
});

test("a refund waits overnight for a manager, who is not the one who asked", async () => {
  const { chat, desk, model } = await start();
  model.script.push({ call: "refund", input: headset });
  expect(await chat.say("I bought a headset.", ann)).toEqual([expect.stringContaining("Refund needs approval")]);
  await chat.press("Approve", { ...ann, group: "managers" });
  await chat.restart({ downFor: "16h" });
  expect(desk.refund).not.toHaveBeenCalled();

  await chat.press("Approve", { from: "dana", group: "managers" });
  expect(desk.refund).toHaveBeenCalledExactlyOnceWith({ person: "test:ann", ...headset }, expect.anything());
  expect(chat.sent.findLast(({ to }) => to === "ann")?.text).toBe("It will come with the next salary.");
});

test("an alert is explained from the handbook, and people can ask about it", async () => {
  const { chat, model } = await start();
  model.script.push({ call: "memory_search", input: { query: "DiskAlmostFull" } });
  const post = { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, body: "DiskAlmostFull on db1" };
  expect((await chat.bot.fetch(new Request("http://localhost/hooks/alerts", post))).status).toBe(202);
  await chat.settle();
  expect(chat.sent).toMatchObject([{ to: "ops", text: expect.stringContaining("Check /var/log first") }]);

  await chat.say("Which machine?", { ...ann, group: "ops" });
  expect(model.requests.at(-1)?.messages[0]?.text).toContain("on db1");
});

test("sends people their own tickets as a CSV, in private and with no formulas", async () => {
  const { chat, desk, model } = await start();
  for (const where of [{ ...ann, group: "help" }, ann]) {
    model.script.push({ call: "export_tickets" });
    await chat.say("Export my tickets.", where);
  }
  expect(desk.listTickets).toHaveBeenCalledExactlyOnceWith("test:ann", expect.anything());
  expect(chat.sent.flatMap(({ to, files = [] }) => files.map(({ name, bytes }) => [to, name, `${bytes}`]))).toEqual([
    ["ann", "tickets.csv", `\uFEFF"id","status","subject"\r\n"7","open","'=1+1, or ""two"""\r\n`],
  ]);
});

test("on Slack, /ticket is a slash command, and a bystander's press leaves the manager their buttons", async () => {
  const fake = await FakeSlack.start({
    scopes: manifest.oauth_config.scopes.bot,
    events: manifest.settings.event_subscriptions.bot_events,
  });
  onTestFinished(() => fake.close());
  const { botToken, appToken, apiRoot } = fake;
  const { chat, desk, model } = await start({
    managers: { people: ["slack:UDANA"], chat: "slack:CMANAGERS" },
    channels: [slack({ botToken, appToken, apiRoot, dmPolicy: "open", groups: { CMANAGERS: {} }, pacing: false })],
  });

  await fake.command("UANN", "DUANN", "printer is broken", "/ticket");
  model.script.push({ call: "refund", input: headset });
  await fake.say("UANN", "DUANN", "I bought a headset.").delivered;
  await chat.settle();
  const [request] = fake.shown("CMANAGERS");
  if (!request) throw new Error("The managers were not asked.");

  await fake.press("UBOB", request, "Approve");
  await expect.poll(() => fake.whispers).toMatchObject([{ user: "UBOB" }]);
  expect(request.view?.buttons).toHaveLength(2);
  await fake.press("UDANA", request, "Approve");
  await chat.settle();

  expect(desk.refund).toHaveBeenCalledOnce();
  expect(fake.shown("DUANN").map(({ view }) => view?.text)).toEqual([
    "Opened ticket 7.",
    expect.stringContaining("Refund needs approval"),
    "It will come with the next salary.",
  ]);
});
