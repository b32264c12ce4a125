import sharp from "sharp";
import { expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { codexEffort } from "../../src/models/providers/runtimes/profiles.js";
import { documentOf, photo, SEEING } from "../attachments/support.js";
import { startBot } from "../support/bot.js";
import { modelFrom, startStrictBot, vendorsAt } from "../support/vendors.js";

test.each([
  ["anthropic/claude-opus-5-5", "low"],
  ["anthropic/claude-sonnet-4-6", undefined],
  ["google/gemini-3-flash-preview", "minimal"],
  ["google/gemini-2.5-pro", "minimal"],
  ["google/gemini-2.5-flash", undefined],
  ["ollama/gpt-oss", "low"],
  ["ollama/qwen3", undefined],
  ["openai/o3", "default"],
  ["openai/gpt-5.2", undefined],
  ["openai/gpt-4o", undefined],
  ["zai/glm-5.3", "low"],
  ["deepseek/deepseek-flash", undefined],
])("at off, %s thinks at %s", (ref, effort) => {
  expect(modelFrom(ref, vendorsAt("http://127.0.0.1:9")).effortWhenOff()).toBe(effort);
});

test("/think off says what is in effect on a model that cannot stop", async () => {
  const refs = ["anthropic/claude-opus-5-5", "openai/o3", "openai/gpt-5.2"];
  const chat = await startStrictBot(refs);
  expect(await chat.say("/think off")).toEqual([
    `Thinking disabled.\n${refs[0]} cannot stop thinking, so low is in effect.`,
  ]);
  await chat.say(`/model ${refs[1]}`);
  expect(await chat.say("/think off")).toEqual([`Thinking disabled.\n${en.directive.thinksAsUsual(refs[1])}`]);
  await chat.say(`/model ${refs[2]}`);
  expect(await chat.say("/think off")).toEqual(["Thinking disabled."]);
});

test.each([
  ["gpt-5.2", "none"],
  ["gpt-5.3-codex", "low"],
  ["gpt-5.5-pro", "medium"],
  ["gpt-6", "low"],
  ["gpt-5", "low"],
])("for off, Codex asks %s for %s", (id, effort) => {
  expect(codexEffort(id, "off")).toBe(effort);
});

test("params.thinking is that model's default, and no other's", async () => {
  const config = { agents: { defaults: { models: { "openai/gpt-5.2": { params: { thinking: "xhigh" } } } } } };
  const chat = await startStrictBot(["openai/gpt-5.2", "openai/o3"], { config });
  const efforts = [];
  for (const text of ["hi", "/think low hi", "/model openai/o3 hi"]) {
    await chat.say(text);
    efforts.push(chat.lastBody().reasoning.effort);
  }
  expect(efforts).toEqual(["xhigh", "low", "medium"]);
});

test("replies with no usage leave the latest count of the context in /status and session_status", async () => {
  const chat = await startBot();
  const contextIn = (card) => /Context.*/.exec(card)[0];
  await chat.say("one");
  const counted = contextIn((await chat.say("/status"))[0]);
  expect(counted).toContain("1.2k");

  chat.model.script.push({ calls: [{ name: "session_status", input: {} }], usage: null }, { text: "Hm.", usage: null });
  await chat.say("two");
  expect(contextIn(chat.lastRequest().body.messages.at(-1).content)).toBe(counted);
  expect(contextIn((await chat.say("/status"))[0])).toBe(counted);
});

test("a lower imageMaxDimensionPx holds for an image that is already in the history", async () => {
  const chat = await startBot({ config: SEEING });
  const sent = () => {
    const [base64] = /(?<=data:image\/jpeg;base64,)[^"]+/.exec(JSON.stringify(chat.lastRequest().body));
    return sharp(Buffer.from(base64, "base64")).metadata();
  };
  await chat.say(undefined, { document: documentOf(chat, "a.jpg", "image/jpeg", await photo().toBuffer()) });
  expect(await sent()).toMatchObject({ width: 400, height: 200 });

  await chat.restart({ agents: { defaults: { imageMaxDimensionPx: 100 } } });
  await chat.say("again");
  expect(await sent()).toMatchObject({ width: 100, height: 50, format: "jpeg" });
});
