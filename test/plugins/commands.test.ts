import { createBot, defineCommand, defineDirective, definePlugin, defineTool } from "natter";
import { scriptedModel, testBot } from "natter/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { startBot } from "../support/bot.js";
import { deskChannel } from "./support.js";

const command = (name, run, more) => defineCommand({ name, description: `Own ${name}`, run, ...more });
const access = { dmPolicy: "open", groupPolicy: "open", allowFrom: ["ann"] };
const config = { commands: { allowFrom: { test: ["owner", "ann"] } } };
const answering = () => scriptedModel(() => ({ text: "From the model." }));

test("a command gets its text, and answers with no model call", async () => {
  const model = answering();
  const ticket = command("ticket", ({ text, person }) => `*${text}* from ${person}`, { aliases: ["tk"] });
  await using chat = await testBot({ model, commands: [ticket] });

  expect(await chat.say("/ticket printer is broken ", { from: "ann" })).toEqual(["*printer is broken* from test:ann"]);
  expect(await chat.say("/TK")).toEqual(["** from test:owner"]);
  expect((await chat.say("/help"))[0]).toContain("/ticket – Own ticket");
  expect(model.requests).toEqual([]);
});

test("tools, commands and every hook are told the conversation and the sender", async () => {
  const told = {};
  const note = (name) => (context) => void (told[name] = context);
  const tool = defineTool({ name: "t", description: "t", input: z.object({}), run: (_, it) => note("tool")(it) });
  const plugin = definePlugin({
    name: "Spy",
    setup(api) {
      for (const hook of ["onMessage", "beforeTurn", "beforeReply", "afterTurn"]) api[hook](note(hook));
      api.addCommand(command("c", note("command"), { openTo: "everyone" }));
    },
  });
  const model = scriptedModel(({ messages }) => (messages.at(-1).role === "user" ? { call: "t" } : { text: "Done." }));
  await using chat = await testBot({ model, tools: [tool], plugins: [plugin], access, config });

  for (const [from, role] of Object.entries({ owner: "owner", ann: "member", gus: "guest" })) {
    for (const text of ["/c", "go"]) await chat.say(text, { from, name: "A Name", group: "team" });
    const expected = {
      person: `test:${from}`,
      sender: { id: from, name: "A Name", role },
      conversation: { id: "team", kind: "group", channelId: "test", accountId: "default" },
    };
    await expect.poll(() => Object.values(told)).toMatchObject(Array(6).fill(expected));
  }
});

test("a command's prompt is answered by the model, and nothing in it is a directive", async () => {
  const model = answering();
  const explain = command("explain", ({ text }) => ({ reply: "Looking…", prompt: `${text} Explain that.` }));
  await using chat = await testBot({ model, commands: [explain] });

  expect(await chat.say("/explain /think high")).toEqual(["Looking…", "From the model."]);
  await chat.say("and plainly");
  expect(model.requests[0].messages.at(-1).text).toContain("/think high Explain that.");
  expect(model.requests[0].thinking).toEqual(model.requests[1].thinking);
});

test("a command has a built-in's rights", async () => {
  const commands = [
    command("staff", () => "ran"),
    command("faq", () => "ran", { openTo: "everyone" }),
    command("wipe", () => "ran", { ownerOnly: true }),
  ];
  await using chat = await testBot({ model: answering(), commands, access, config });

  for (const [from, usable] of Object.entries({ owner: "staff faq wipe", ann: "staff faq", gus: "faq" })) {
    const [help] = await chat.say("/help", { from });
    for (const { name } of commands) {
      expect((await chat.say(`/${name}`, { from })).includes("ran"), `${from} ${name}`).toBe(usable.includes(name));
      expect(help.includes(`/${name} `), `${from} ${name}`).toBe(usable.includes(name));
    }
  }
});

test.each([
  [() => Promise.reject(new Error("desk down")), "desk down"],
  [() => ({ reply: 7 }), "at reply"],
  [() => ({ text: "Done." }), 'Unrecognized key: "text"'],
  [() => 41, "received number"],
  [() => ({ reply: "Which?", buttons: ["A"] }), "at buttons[0]"],
])("a command that throws or returns rubbish gets a sentence, and the log names it (%#)", async (run, cause) => {
  await using chat = await testBot({ model: answering(), commands: [command("a", run)] });

  expect(await chat.say("/a")).toEqual([expect.stringContaining("went wrong")]);
  expect(chat.logs.filter(({ level }) => level === "error")).toMatchObject([
    { msg: expect.stringContaining("the command /a"), stack: expect.stringContaining(cause) },
  ]);
  expect(await chat.say("Hi")).toEqual(["From the model."]);
});

test("a message that is delivered again runs no command or hook again", async () => {
  const desk = deskChannel();
  const runs = [];
  const plugins = [definePlugin({ name: "P", setup: (api) => api.onMessage(({ text }) => void runs.push(text)) })];
  const commands = [command("ticket", () => `Ticket ${runs.push("ticket")}`)];
  await using chat = await testBot({ model: answering(), commands, plugins, channels: [desk.channel] });

  for (const text of ["/ticket", "/ticket", "Hi", "Hi"]) await desk.receive({ id: text, text });
  await chat.settle();
  expect(runs).toEqual(["/ticket", "ticket", "Hi"]);
  expect(desk.sent).toEqual(["Ticket 2", "From the model."]);
});

test("a program's own command or directive replaces a built-in of that name", async () => {
  const model = scriptedModel(() => ({ text: "Yes.", reasoning: "Hm." }));
  const directives = ["status", "reasoning"].map((name) =>
    defineDirective({ name, description: `Own ${name}`, values: ["off", "on"], instruct: (it) => `${name} is ${it}` }),
  );
  const commands = ["think", "whoami", "reset"].map((name) => command(name, () => `own ${name}`));
  await using chat = await testBot({ model, commands, directives });

  for (const { name } of commands) expect(await chat.say(`/${name} high`)).toEqual([`own ${name}`]);
  const [help] = await chat.say("/help");
  for (const { name } of [...commands, ...directives]) {
    expect(help.split("\n").filter((line) => line.startsWith(`/${name} `))).toEqual([expect.stringContaining("Own")]);
  }
  expect(help).toContain("/new ");

  await chat.say("/status on /reasoning on");
  // The built-in /reasoning would show the model's thinking.
  expect(await chat.say("Well?")).toEqual(["Yes."]);
  expect(JSON.stringify(model.requests.at(-1))).toMatch(/status is on.*reasoning is on/);
});

test.each([
  [[command("a", () => ""), command("b", () => "", { aliases: ["a"] })], "The name /a is already taken."],
  [[command("approve", () => "")], "/approve cannot be replaced"],
  [[command("refuse", () => "", { aliases: ["deny"] })], "/deny cannot be replaced"],
  [[command("a", () => "", { openTo: "members" })], "For members, leave it out."],
  [[command("Two words", () => "")], "may hold only lower-case letters"],
  [[command("a", () => "", { description: "" })], "needs a description"],
])("a faulty command stops the start: %#", (commands, message) => {
  expect(() => createBot({ channels: [deskChannel().channel], commands, env: {} })).toThrow(message);
});

test("a command is in Telegram's menu, and works there", async () => {
  const { telegram, say } = await startBot({ commands: [command("ticket", ({ text }) => `Filed: ${text}`)] });
  const entries = () => telegram.calls.flatMap(({ params, refusal }) => (refusal ? [] : (params.commands ?? [])));
  await expect.poll(entries).toContainEqual({ command: "ticket", description: "Own ticket" });
  expect(await say("/ticket@test_bot <b>printer</b>")).toEqual(["Filed: <b>printer</b>"]);
});
