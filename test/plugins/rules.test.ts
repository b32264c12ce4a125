import { definePlugin, defineTool } from "natter";
import { scriptedModel, testBot } from "natter/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { askRule } from "../../src/core/plugin/rules.js";
import { startGateway } from "../gateway/support.js";
import { latch, never } from "../support/scratch.js";
import { deskChannel } from "./support.js";

const hooks = (name, ...all) => all.map((hook, i) => definePlugin({ name: `P${i}`, setup: (api) => api[name](hook) }));
const tool = (run) => defineTool({ name: "work", description: "Works.", input: z.object({}), run });
const redact = ({ text }) => ({ reply: text.replaceAll("1234", "[pin]") });
const fail = () => Promise.reject(new Error("the filter is down"));
const FAULT = [expect.stringContaining("went wrong")];

test("a hook that never answers is given up on, and its signal aborts", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const hook = vi.fn(() => never());
  const asked = expect(askRule(hook)).rejects.toThrow("more than 10 s");
  await vi.advanceTimersByTimeAsync(10_000);
  await asked;
  expect(hook.mock.calls[0][0].aborted).toBe(true);
});

describe("onMessage", () => {
  test("lets a message through, drops it or answers it, and the model never learns of the last two", async () => {
    const model = scriptedModel([{ text: "Hello." }]);
    const plugins = hooks(
      "onMessage",
      ({ text }) => (text.includes("casino") ? "drop" : undefined),
      async ({ text }) => (text.includes("hours") ? { reply: "Nine to five." } : undefined),
    );
    await using chat = await testBot({ model, plugins });

    expect(await chat.say("casino hours")).toEqual([]);
    expect(await chat.say("/new casino")).toEqual([]);
    expect(await chat.say("/think high your hours?")).toEqual(["Nine to five."]);
    expect(await chat.say("Hi")).toEqual(["Hello."]);
    expect(JSON.stringify(model.requests[0].messages)).not.toMatch(/casino|hours/);
  });

  test.each([
    ["throws", fail],
    ["returns false", () => false],
    ["returns a bare text", () => "No."],
  ])("that %s keeps the model out, and leaves the free commands", async (_, hook) => {
    const model = scriptedModel();
    await using chat = await testBot({ model, plugins: hooks("onMessage", hook) });

    for (const text of ["Hi", "/compact"]) expect(await chat.say(text)).toEqual(FAULT);
    expect((await chat.say("/whoami"))[0]).toContain("test:owner");
    expect(model.requests).toEqual([]);
    expect(JSON.stringify(chat.logs)).toContain("running the plugin P0");
  });

  test("is not told of somebody whom the access rules turn away", async () => {
    const told = [];
    const plugins = hooks("onMessage", ({ person }) => void told.push(person));
    await using chat = await testBot({ model: scriptedModel(), plugins, access: { dmPolicy: "allowlist" } });
    await chat.say("Hi", { from: "gus" });
    expect(told).toEqual([]);
  });
});

describe("beforeReply", () => {
  test("changes or withholds the whole answer and its reasoning, each hook after the one before", async () => {
    const model = scriptedModel([
      { text: "It is 1234.", call: "session_status" },
      { text: "Yes, 1234.", reasoning: "I recall 1234." },
      { text: "SECRET", reasoning: "About that." },
      { text: "NO_REPLY" },
    ]);
    const sign = ({ text, kind }) => (text === "SECRET" ? "drop" : { reply: `${text} (${kind})` });
    await using chat = await testBot({ model, plugins: hooks("beforeReply", redact, sign) });

    await chat.say("/reasoning stream");
    expect(await chat.say("PIN?")).toEqual([
      expect.stringContaining("I recall [pin]. (thinking)"),
      "It is [pin].\n\nYes, [pin]. (answer)",
    ]);
    expect(await chat.say("And?")).toEqual([]);
    expect(await chat.say("Nothing.")).toEqual([]);
  });

  test("that throws withholds the answer, and the chat is told of a fault", async () => {
    await using chat = await testBot({ model: scriptedModel([{ text: "1234" }]), plugins: hooks("beforeReply", fail) });
    expect(await chat.say("PIN?")).toEqual(FAULT);
  });

  test("sees a heartbeat's alert, and does not turn its silence into a message", async () => {
    await using chat = await testBot({
      model: scriptedModel([{ text: "HEARTBEAT_OK" }, { text: "Disk 1234 is full." }]),
      files: { "HEARTBEAT.md": "- Check the disk" },
      plugins: hooks("beforeReply", redact, ({ text }) => ({ reply: `Alert ${text.toLowerCase()}` })),
    });
    expect(await chat.advance("1h")).toEqual(["Alert disk [pin] is full."]);
  });

  test.each([
    [false, true],
    [true, false],
  ])("in place: %s, so previews and captions show the model's own words: %s", async (hasHook, shows) => {
    const desk = deskChannel();
    const done = latch();
    const work = tool(async (_, { attach }) => {
      await attach({ name: "a.txt", bytes: Buffer.from("a"), caption: "See 1234" });
      await done;
    });
    await using chat = await testBot({
      model: scriptedModel([{ text: "It is 1234.", call: "work" }, { text: "Done." }]),
      tools: [work],
      channels: [desk.channel],
      plugins: hasHook ? hooks("beforeReply", redact) : [],
    });

    await desk.receive({ text: "PIN?" });
    await expect.poll(() => desk.previews).toContainEqual(expect.stringContaining("Work"));
    done.open();
    await chat.settle();
    expect(desk.previews.join().includes("1234")).toBe(shows);
    expect(desk.sent).toEqual(shows ? ["See 1234", "It is 1234.\n\nDone."] : ["See [pin]", "It is [pin].\n\nDone."]);
  });

  test("keeps streamed and stopped text from a chat, and covers a script's result", async () => {
    const bot = await startGateway({
      plugins: hooks("beforeReply", redact),
      config: { channels: { telegram: { streaming: { mode: "partial" } } } },
    });
    const typing = () => bot.telegram.calls.filter(({ method }) => method === "sendChatAction").length;
    bot.model.script.push({ text: ["It is 1234, and ", never()] });
    await bot.send("PIN?");
    // The second sign of typing comes long after a first preview would have.
    await expect.poll(typing).toBeGreaterThan(1);
    await bot.say("/stop");
    expect(JSON.stringify(bot.telegram.calls)).not.toContain("It is");

    bot.model.script.push({ text: "It is 1234." });
    const report = await (await bot.join()).call("agent.run", { sessionId: "s", message: "PIN?" });
    expect(JSON.stringify(report)).toContain("It is [pin].");
    expect(JSON.stringify(report)).not.toContain("It is 1234");
  });
});

describe("a tool's progress", () => {
  test("replaces the last line in a preview, and leaves no message", async () => {
    const desk = deskChannel();
    const work = tool(async (_, { progress }) => {
      for (const line of ["1 of *2*", "2 of *2*"]) {
        progress(line);
        await expect.poll(() => desk.previews.at(-1)).toBe(`⏳ ${line}`);
      }
    });
    const model = scriptedModel([{ call: "work" }, { text: "Done." }]);
    await using chat = await testBot({ model, tools: [work], channels: [desk.channel] });

    await desk.receive({ text: "Go" });
    await chat.settle();
    expect(desk.previews).toEqual(expect.arrayContaining(["⏳ 1 of *2*", "⏳ 2 of *2*"]));
    expect(desk.sent).toEqual(["Done."]);
  });

  test("is one message for a burst where there are no previews, and nothing once the call has ended", async () => {
    const contexts = [];
    const work = tool((_, context) => {
      if (contexts.push(context) === 2) for (const n of [1, 2, 3]) context.progress(`Step ${n}`);
    });
    const model = scriptedModel([{ call: "work" }, { call: "work" }, { text: "Done." }, { text: "Again." }]);
    await using chat = await testBot({ model, tools: [work] });

    expect(await chat.say("Go")).toEqual(["⏳ Step 1", "Done."]);
    contexts[0].progress("Late");
    await expect(contexts[0].mention({ person: "test:ann" }, "Late")).rejects.toThrow("has ended");
    await chat.say("More");
    expect(chat.sent.map(({ text }) => text)).toEqual(["⏳ Step 1", "Done.", "Again."]);
  });
});
