import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineChannel, renderPlainText } from "natter";
import { scriptedModel, testBot } from "natter/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { startBot } from "../support/bot.js";
import { never } from "../support/scratch.js";
import { API_KEY, BACKENDS, MEMBER, OWNER } from "../support/world.js";
import { call, results } from "../tools/support.js";
import { copiesIn, picture, sending, toolThat } from "./support.js";

const filesShown = (bot, chat = OWNER) =>
  bot.telegram.chat(chat).flatMap(({ files = [] }) => files.map(({ name, bytes }) => `${name}: ${bytes}`));

async function startKit(script, options) {
  const chat = await testBot({ model: scriptedModel(script), ...options });
  onTestFinished(() => chat.stop());
  return chat;
}

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("a file goes as it was at the call, in order, through an outage and a restart", async () => {
    const bot = await startBot({ backend, files: { "a.csv": "first" } });
    const outage = { method: "sendDocument", status: 502, times: Number.POSITIVE_INFINITY };
    bot.telegram.failures.push(outage);
    const overwrite = call("write", { path: "a.csv", content: "second" });
    bot.model.script.push(sending(["a.csv", "The **figures**"]), overwrite, { text: "Done." });
    await bot.send("export it");
    await bot.untilModelIsAsked(3);
    await expect.poll(() => bot.telegram.calls.some(({ method }) => method === "sendDocument")).toBe(true);
    expect(bot.shown()).toEqual([]);

    await bot.restart();
    outage.times = 0;
    await expect.poll(() => bot.shown()).toEqual(["The figures", "Done."]);
    expect(filesShown(bot)).toEqual(["a.csv: first"]);
    await expect.poll(() => copiesIn(bot.stateDir)).toEqual([]);
  });

  test("a refused file is kept and can be sent again, and the chat gets its caption and a sentence", async () => {
    const bot = await startGateway({ backend, files: { "a.csv": "1,2" } });
    const client = await bot.join();
    bot.telegram.failures.push({ method: "sendDocument", status: 400, description: "Bad Request: not enough rights" });
    bot.model.script.push(sending(["a.csv", "The figures"]), { text: "Done." });
    expect(await bot.say("export it")).toEqual([
      "The figures",
      expect.stringMatching(/^I could not send a.csv/),
      "Done.",
    ]);

    const { replies } = await client.call("undelivered.list", {});
    expect(replies).toMatchObject([{ text: "a.csv", reason: expect.stringContaining("not enough rights") }]);
    await client.call("undelivered.retry", { id: replies[0].id });
    await expect.poll(() => filesShown(bot)).toEqual(["a.csv: 1,2"]);
  });

  test("a refused file outlasts its sender's next one, and a newer file that was delivered", async () => {
    const quotas = { outgoing: { perSenderBytes: 64_000, totalBytes: 128_000 } };
    const tools = [toolThat("export", ({ attach }) => attach({ name: "a.csv", bytes: Buffer.from("1,2") }))];
    const bot = await startGateway({ backend, tools, config: { tools: { media: { quotas } } } });
    const client = await bot.join();
    bot.model.respond = ({ body }) => (body.messages.at(-1).role === "user" ? call("export") : { text: "Done." });
    bot.telegram.failures.push({ method: "sendDocument", status: 400, description: "Bad Request: not enough rights" });
    await bot.say("export it");
    await bot.say("again");
    expect(results(bot).at(-1)).toContain("has no room for a.csv");

    // A web chat's copy stays, and so fills the total.
    await client.say("export it");
    await bot.say("export it", { from: MEMBER });
    expect(filesShown(bot, MEMBER)).toEqual(["a.csv: 1,2"]);

    const { replies } = await client.call("undelivered.list", {});
    await client.call("undelivered.retry", { id: replies[0].id });
    await expect.poll(() => filesShown(bot)).toEqual(["a.csv: 1,2"]);
  });
});

test("send_file sends from the conversation's own space and from nowhere else", async () => {
  const bot = await startBot({ files: { "private.txt": "the owner's", "SOUL.md": "shared", "empty.txt": "" } });
  writeFileSync(join(bot.folder, "outside.txt"), "outside");
  symlinkSync(join(bot.folder, "outside.txt"), join(bot.workspace, "link.txt"));
  // The key lies across two chunks of the read.
  writeFileSync(join(bot.workspace, "keys.txt"), "x".repeat(65_530) + API_KEY);

  bot.model.script.push(sending("../outside.txt", "link.txt", ".", "none.txt", "empty.txt", "keys.txt"));
  await bot.say("send them");
  const outside = expect.stringContaining("outside the files of this conversation");
  expect(results(bot)).toEqual([
    outside,
    outside,
    expect.stringMatching(/^Error: .*(not an ordinary file|EISDIR)/),
    "Error: There is no none.txt.",
    "Error: empty.txt is empty, so it cannot be sent.",
    "Error: keys.txt holds one of the bot's secrets, so it cannot be sent.",
  ]);

  const mine = call("write", { path: "mine.txt", content: "a member's" });
  bot.model.script.push(mine, sending(join(bot.workspace, "private.txt"), "SOUL.md", "mine.txt"));
  await bot.say("send them", { from: MEMBER });
  expect(results(bot).slice(1)).toEqual([outside, outside, "Sent mine.txt."]);
  expect([filesShown(bot), filesShown(bot, MEMBER)]).toEqual([[], ["mine.txt: a member's"]]);
  await expect.poll(() => copiesIn(bot.stateDir)).toEqual([]);
});

test("a member's first request stays under 5,000 bytes", async () => {
  const bot = await startBot();
  await bot.say("hello", { from: MEMBER });
  const request = JSON.stringify(bot.lastRequest().body);
  expect(request).toContain("send_file");
  expect(Buffer.byteLength(request)).toBeLessThan(5000);
});

test("a tool attaches files, with or without waiting, and the test kit takes and shows them", async () => {
  let late;
  const tools = [
    toolThat("export", ({ attach }) => {
      const bytes = Buffer.from("1,2");
      late = attach;
      void attach({ name: '../up/"a"\n.csv', bytes });
      bytes.fill(0);
      void attach({ name: "b.txt", bytes: new Response("streamed").body, caption: "The second" });
      return "Exported.";
    }),
  ];
  const model = scriptedModel([call("export"), { text: "Done." }]);
  const chat = await startKit([], { model, tools });

  const shown = await chat.say("export this", { attachments: [{ name: "in.txt", bytes: "plums" }] });
  expect(model.requests[0].messages.at(-1).text).toContain("plums");
  expect(shown).toEqual(["[file: _a_ .csv]", "[file: b.txt]\nThe second", "Done."]);
  expect(chat.sent.flatMap(({ files = [] }) => files.map(({ bytes }) => String(bytes)))).toEqual(["1,2", "streamed"]);
  await expect(late({ name: "c.txt", bytes: Buffer.from("late") })).rejects.toThrow("has ended");
});

test("a turn sends 30 files at most, and a model may say nothing after them", async () => {
  const names = Array.from({ length: 31 }, () => "a.txt");
  const model = scriptedModel([sending(...names), { text: "" }]);
  const chat = await startKit([], { model, files: { "a.txt": "a" } });
  await chat.say("send many");
  expect(chat.sent.map(({ text, files }) => files?.length ?? text)).toEqual([
    expect.stringContaining("failed"),
    10,
    10,
    10,
  ]);
  expect(model.requests.at(-1).messages.at(-1).text).toContain("One turn may send 30 files.");
});

test("a stop between two calls sends nothing, and a request for approval comes after the files before it", async () => {
  let isWaiting = false;
  const tools = [toolThat("wait", () => (isWaiting = true) && never())];
  const before = (name, input = {}) => ({ calls: [...sending("a.txt").calls, { name, input }] });
  const chat = await startKit([before("wait"), before("exec", { command: "true" })], {
    tools,
    files: { "a.txt": "a" },
  });

  await chat.send("go");
  await expect.poll(() => isWaiting).toBe(true);
  expect(await chat.say("/stop")).toEqual(["Stopped."]);
  expect(await chat.say("again")).toEqual(["[file: a.txt]", expect.stringContaining("needs your approval")]);
});

test("a job's files arrive at its end, even if it has nothing to say", async () => {
  const add = call("schedule", { action: "add", prompt: "send the chart", at: "1h" });
  const script = [add, { text: "I will." }, sending("chart"), { text: "NO_REPLY" }];
  const chat = await startKit(script, { files: { chart: await picture() } });
  await chat.say("send it in an hour");
  expect(await chat.advance("2h")).toEqual(["[file: chart.png]"]);
});

test.each([
  [undefined, "I cannot send a.txt, as this chat takes no files from me."],
  [{ maxBytes: 2 ** 19 }, "I cannot send a.txt, as it is over this chat's limit of 0.5 MB."],
])("a channel whose limits are %j gets a sentence, and the model is told", async (files, sentence) => {
  const sent = [];
  let receive;
  const channel = defineChannel({
    id: "desk",
    files,
    settings: { allowFrom: ["ann"] },
    format: { maxLength: 100, render: renderPlainText },
    start: (context) => void (receive = context.receive),
    send: (message) => void sent.push(message),
  });
  const tools = [toolThat("export", ({ attach }) => attach({ name: "a.txt", bytes: Buffer.alloc(2 ** 19 + 1) }))];
  const bot = await startBot({ channels: [channel], tools });
  bot.model.script.push(call("export"), { text: "Done." });

  await (
    await receive({ id: "1", text: "go", conversation: { id: "a", kind: "direct" }, sender: { id: "ann" } })
  ).settled();
  expect(sent.map(({ kind, text, files }) => [kind, text, files])).toEqual([
    ["notice", sentence, undefined],
    ["answer", "Done.", undefined],
  ]);
  expect(results(bot)).toEqual([`[The chat was told: ${sentence}]\nfalse`]);
  expect(copiesIn(bot.stateDir)).toEqual([]);
});

test("a program's own send_file replaces the built-in", async () => {
  const model = scriptedModel([call("send_file"), { text: "Done." }]);
  await (await startKit([], { model, tools: [toolThat("send_file", () => "Mine.")] })).say("go");
  expect(model.requests.at(-1).messages.at(-1).text).toBe("Mine.");
});
