import { expect, test } from "vitest";
import { startStrictBot } from "../support/vendors.js";
import { beatNow } from "./beside.js";

function startWarming(ref, checklist) {
  const config = { agents: { defaults: { heartbeat: { every: "55m" } } } };
  return startStrictBot([ref], { params: { cacheRetention: "long" }, files: { "HEARTBEAT.md": checklist }, config });
}

test.each([
  ["anthropic/claude-sonnet-4-6", true],
  ["amazon-bedrock/us.anthropic.claude-sonnet-4-6-v1:0", true],
  ["openrouter/anthropic/claude-sonnet-4.6", true],
  ["openai/gpt-5.2", true],
  ["amazon-bedrock/us.anthropic.claude-sonnet-4-20250514-v1:0", false],
  ["google/gemini-3-flash-preview", false],
  ["openrouter/openai/gpt-5.2", false],
  ["openai/gpt-5.6-sol", false],
  ["minimax/MiniMax-M2.7", false],
])("a keep-warm beat on %s asks for the long cache and sends the whole history: %s", async (ref, isWarm) => {
  const chat = await startWarming(ref, "- Check the oven.");
  await chat.say("ZEBRA");
  chat.strict.script.push({ text: ["long ".repeat(4000)] });
  await chat.say("go on");
  await beatNow(chat);
  const body = JSON.stringify(chat.lastBody());
  expect([/"(1|24)h"/.test(body), body.includes("ZEBRA")]).toEqual([isWarm, isWarm]);
});

test("with no cache to keep warm, an empty checklist skips the beat", async () => {
  const chat = await startWarming("google/gemini-3-flash-preview", "# Nothing");
  expect(await beatNow(chat)).toEqual({ kind: "skipped", reason: "no_checklist" });
});

test("on OpenRouter a beat marks the stored history, which outlasts its own message", async () => {
  const chat = await startWarming("openrouter/anthropic/claude-sonnet-4.6", "# Nothing");
  for (const text of ["one", "two"]) await chat.say(text);
  await beatNow(chat);
  const marked = chat.lastBody().messages.map((message) => JSON.stringify(message).includes("cache_control"));
  expect(marked).toEqual([true, false, false, true, false, true]);
});
