import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ADAPTERS, ask, modelFrom, vendorsAt } from "../support/vendors.js";

// A second opinion on our requests and stream readers, from a server that we did not write.
const mock = new LLMock({ port: 0, host: "127.0.0.1", strict: true, chunkSize: 4 });
const reasoning = "The file will say.";

beforeAll(async () => {
  mock.on({ userMessage: "plan", hasToolResult: true }, { content: "The plan is to ship.", reasoning });
  mock.on({ userMessage: "plan" }, { toolCalls: [{ name: "read", arguments: '{"path":"plan.md"}' }], reasoning });
  mock.on({ userMessage: "busy" }, { error: { message: "Slow down.", type: "rate_limit_error" }, status: 429 });
  await mock.start();
});
afterAll(() => mock.stop());

const OTHERS = ["minimax/MiniMax-M3", "deepseek/deepseek-v4-pro", "openrouter/deepseek/deepseek-v4-pro", "zai/glm-5.2"];

test.each([...ADAPTERS, ...OTHERS.map((ref) => [ref, ref, {}])])("%s runs a tool loop", async (name, ref, params) => {
  const model = modelFrom(ref, vendorsAt(mock.url));
  const tools = [{ name: "read", description: "Reads a file.", parameters: { type: "object", properties: {} } }];
  const messages = [{ role: "user", text: "What is the plan?" }];

  const first = await ask(model, { params, tools, messages });
  expect(first.toolCalls).toEqual([{ id: expect.any(String), name: "read", arguments: '{"path":"plan.md"}' }]);

  messages.push({ ...first, role: "assistant", model: ref });
  messages.push({ role: "tool", callId: first.toolCalls[0].id, name: "read", text: "ship", failed: false });
  const second = await ask(model, { params, tools, messages });
  expect(second).toMatchObject({ text: "The plan is to ship.", toolCalls: [], ending: "complete" });
  // aimock puts Ollama's thinking in a field that Ollama does not have.
  expect(second.reasoning).toBe(name === "Ollama" ? "" : reasoning);

  const busy = ask(model, { params, messages: [{ role: "user", text: "busy" }] });
  await expect(busy).rejects.toMatchObject({ kind: "rate_limited" });
});
