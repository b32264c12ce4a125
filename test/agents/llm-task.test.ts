import { expect, test } from "vitest";
import { startBot } from "../support/bot.js";
import { toolsIn, use } from "./support.js";

const allowed = { config: { tools: { alsoAllow: ["llm-task"] } } };
const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };

test("it is off until a list names it", async () => {
  const chat = await startBot();
  const offered = async (tools) => {
    await chat.restart({ tools });
    await chat.say("hi");
    return toolsIn(chat.lastRequest());
  };
  expect(await offered({})).not.toContain("llm-task");
  expect(await offered({ allow: ["llm-task"] })).toEqual(["llm-task"]);
  expect(await offered({ alsoAllow: ["llm-task"] })).toEqual(expect.arrayContaining(["read", "llm-task"]));
  expect(await offered({ alsoAllow: ["llm-task"], deny: ["llm-task"] })).not.toContain("llm-task");
});

test("it makes one call, with no tools or history, at the model and level that were asked for", async () => {
  const chat = await startBot(allowed);
  chat.model.script.push({ text: '```json\n{ "n": 3 }\n```' });
  const input = { prompt: "Count.", input: ["a", "b", "c"], schema, model: "deep", thinking: "xhigh" };

  expect(await use(chat, "llm-task", input)).toBe('{"n":3}');
  const [, { body }, parent] = chat.model.requests;
  expect(body).toMatchObject({ model: "deep", reasoning_effort: "xhigh" });
  expect(body.tools).toBeUndefined();
  expect(body.messages.map(({ content }) => content)).toEqual([
    expect.stringContaining(JSON.stringify(schema)),
    'Count.\n\nInput:\n["a","b","c"]',
  ]);
  expect(parent.body).toMatchObject({ model: "smart", reasoning_effort: "medium" });
});

test.each([
  [{ text: "Three." }, schema, "is not JSON: Three."],
  [{ text: '{"n":"3"}' }, schema, "does not match the schema (data/n must be integer)"],
  [{ text: '{"n":3}', finish: "length" }, schema, "cut off"],
  [{ text: `"${"a".repeat(60)}!"` }, { pattern: "^(a+)+$" }, "timed out"],
])("a bad answer is an error: %j", async (answer, schema, message) => {
  const chat = await startBot(allowed);
  chat.model.script.push(answer);
  expect(await use(chat, "llm-task", { prompt: "Count.", schema })).toContain(message);
});

test.each([
  [{ thinking: "xhigh" }, 'mock/smart has no thinking level "xhigh". Use one of off, minimal, low, medium, high.'],
  [{ model: "mock/other" }, "Use one of mock/smart, mock/plain, mock/deep."],
  [{ schema: { type: "whole" } }, "The schema cannot be used"],
])("%j is refused before anything is spent", async (input, message) => {
  const chat = await startBot(allowed);
  expect(await use(chat, "llm-task", { prompt: "Count.", ...input })).toContain(message);
  expect(chat.model.requests).toHaveLength(2);
});
