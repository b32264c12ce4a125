import { defineTool } from "natter";
import { expect, test } from "vitest";
import { z } from "zod";
import { startGateway } from "../gateway/support.js";
import { MEMBER } from "../support/world.js";
import { startCommunity } from "./support.js";

const GROUPS = { desk: { members: ["agent"] } };
const inTicket = (from, more) => ({ from, group: "desk", thread: "1", ...more });

test("a paused thread is left to a human, through a restart, and the bot knows afterwards what was said", async () => {
  const chat = await startCommunity(GROUPS);
  await chat.say("hello", inTicket("ann"));
  expect(await chat.say("/pause", inTicket("agent"))).toEqual(["I will keep quiet here until /resume."]);
  await chat.restart();

  const attachments = [{ name: "receipt.txt", bytes: "plums" }];
  expect(await chat.say("my order is A7", inTicket("ann", { attachments }))).toEqual([]);
  expect(await chat.say("it is refunded", inTicket("agent", { addressed: false }))).toEqual([]);
  expect(chat.model.requests).toHaveLength(1);
  expect(await chat.say("elsewhere", inTicket("ann", { thread: "2" }))).toEqual(["On elsewhere"]);

  expect(await chat.say("/resume", inTicket("agent"))).toEqual(["I am answering here again."]);
  expect(await chat.say("thanks", inTicket("ann"))).toEqual(["On thanks"]);
  expect(chat.lastView()).toMatch(/my order is A7.*receipt\.txt.*it is refunded.*thanks/);
});

test("a pause for a time ends by itself", async () => {
  const chat = await startCommunity(GROUPS);
  await chat.say("/pause 30m", inTicket("agent"));
  await chat.advance("29m");
  expect(await chat.say("early", inTicket("ann"))).toEqual([]);
  expect(await chat.say("/status", inTicket("agent"))).toEqual([expect.stringContaining("keep quiet here for 1m,")]);
  await chat.advance("2m");
  expect(await chat.say("/status", inTicket("agent"))).toEqual([expect.not.stringContaining("keep quiet")]);
  expect(await chat.say("now", inTicket("ann"))).toEqual(["On now"]);
});

test("a pause stops the answer that is being written, and keeps the questions", async () => {
  const chat = await startCommunity(GROUPS);
  chat.hold();
  await chat.send("running", inTicket("ann"));
  await chat.untilAsked(1);
  await chat.send("waiting", inTicket("ann"));
  await chat.say("/pause", inTicket("agent"));
  await chat.say("/resume", inTicket("agent"));
  await chat.say("thanks", inTicket("ann"));

  expect(chat.texts().slice(2)).toEqual(["On thanks"]);
  expect(chat.lastView()).toMatch(/running.*waiting.*thanks/);
});

test("a guest can neither pause a group nor resume it, and a bad time pauses nothing", async () => {
  const chat = await startCommunity(GROUPS);
  await chat.say("/pause", inTicket("ann"));
  expect(await chat.say("/pause soon", inTicket("agent"))).toEqual([expect.stringContaining("such as 30m")]);
  expect(await chat.say("/resume", inTicket("agent"))).toEqual(["This conversation is not paused."]);

  await chat.say("/pause", inTicket("agent"));
  await chat.say("/resume", inTicket("ann"));
  expect(await chat.say("hello", inTicket("ann"))).toEqual([]);
});

test("a tool hands the conversation over, and its turn still answers", async () => {
  const handOff = defineTool({
    name: "hand_off",
    description: "Calls a human.",
    input: z.object({}),
    run: (_, context) => context.pause("2h").then(() => "Called."),
  });
  const chat = await startCommunity(GROUPS, { tools: [handOff] });
  const release = chat.hold({ call: "hand_off" });
  chat.model.script.push({ text: "Somebody is coming." });
  await chat.send("a human, please", inTicket("ann"));
  await chat.untilAsked(1);
  await chat.send("quickly", inTicket("bob"));
  release();
  await chat.say("hello?", inTicket("ann"));
  expect(chat.texts()).toEqual(["Somebody is coming."]);

  await chat.advance("3h");
  expect(await chat.say("back", inTicket("ann"))).toEqual(["On back"]);
  expect(chat.lastView()).toContain("quickly");
});

test("a run's tool takes a paused conversation back", async () => {
  const takeBack = defineTool({
    name: "take_back",
    description: "Ends a pause.",
    input: z.object({}),
    run: (_, context) => context.resume().then(() => "Resumed."),
  });
  const chat = await startCommunity(GROUPS, { tools: [takeBack] });
  await chat.say("/pause", { from: "ann" });
  expect(await chat.say("anyone?", { from: "ann" })).toEqual([]);

  chat.model.script.push({ call: "take_back" });
  await chat.bot.run("test:ann", "The ticket is closed.", { tools: ["take_back"] });
  await chat.settle();
  expect(await chat.say("back", { from: "ann" })).toEqual(["On back"]);
  expect(chat.lastView()).toContain("anyone?");
});

test("an operator pauses and resumes a session through the API", async () => {
  const bot = await startGateway();
  const web = await bot.join();
  await bot.say("hello", { from: MEMBER });
  const key = `main:telegram:default:direct:${MEMBER}`;

  expect((await web.call("sessions.pause", { key, duration: "1h" })).pause).toEqual({ untilMs: expect.any(Number) });
  expect(await bot.say("anyone?", { from: MEMBER })).toEqual([]);
  expect((await web.call("sessions.resume", { key })).pause).toBeUndefined();
  expect(await bot.say("and now?", { from: MEMBER })).toHaveLength(1);
});
