import { expect, test } from "vitest";
import { startStrict } from "../support/vendors.js";

const text = { type: "text", text: "hi" };
const user = (...content) => ({ role: "user", content });
const assistant = (...content) => ({ role: "assistant", content });
const claude = (fields) => [
  "/v1/messages",
  { model: "claude-sonnet-4-6", max_tokens: 2000, messages: [user(text)], ...fields },
];
const gpt = (fields) => ["/v1/responses", { model: "gpt-5.1", stream: true, input: [], ...fields }];
const gemini = (...contents) => ["/v1beta/models/gemini-3-pro:streamGenerateContent", { contents }];
const call = { name: "read" };

// A fake that refused nothing would make the other tests prove nothing.
test.each([
  ["does not support effort level xhigh", claude({ output_config: { effort: "xhigh" } })],
  ["less than max_tokens", claude({ thinking: { type: "enabled", budget_tokens: 2000 } })],
  ["answers no call", claude({ messages: [user({ type: "tool_result", tool_use_id: "a" })] })],
  ["has no result", claude({ messages: [user(text), assistant({ type: "tool_use", id: "a" }), user(text)] })],
  [
    "Invalid `signature`",
    claude({ messages: [user(text), assistant({ type: "thinking", signature: "x" }), user(text)] }),
  ],
  ["at most 4", claude({ messages: [user(...Array(5).fill({ ...text, cache_control: { type: "ephemeral" } }))] })],
  ["at most 100", claude({ messages: [user(...Array(101).fill({ type: "image" }))] })],
  ["at most 20", ["/model/claude/converse-stream", { messages: [user(...Array(21).fill({ image: {} }))] }]],
  ["Unsupported value: 'minimal'", gpt({ reasoning: { effort: "minimal" } })],
  ["could not be verified", gpt({ input: [{ type: "reasoning", id: "a", encrypted_content: "x" }] })],
  ["missing a thought_signature", gemini({ parts: [{ functionCall: call }] }, { parts: [{ functionResponse: call }] })],
  ["invalid think value", ["/api/chat", { model: "qwen3", messages: [], think: "max" }]],
  ["low is not supported", ["/chat/completions", { model: "deepseek-v4-pro", messages: [], reasoning_effort: "low" }]],
])("the strict fake refuses with %j", async (complaint, [path, body]) => {
  const strict = await startStrict();
  const response = await fetch(strict.url + path, { method: "POST", body: JSON.stringify(body) });
  expect([response.status, strict.refusals]).toEqual([400, [expect.stringContaining(complaint)]]);
});
