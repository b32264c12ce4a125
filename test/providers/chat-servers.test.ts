import { expect, onTestFinished, test } from "vitest";
import { httpFailure } from "../../src/core/provider/failure.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { startBot } from "../support/bot.js";
import { ask, modelFrom } from "../support/vendors.js";

const tools = [{ name: "read", description: "Reads.", parameters: { type: "object", properties: {} } }];

/** A server that streams these deltas with no `finish_reason`, unless `refuse` has a complaint about the request. */
async function serve(ref, deltas, { end = "data: [DONE]\n\n", refuse = () => undefined } = {}) {
  const bodies = [];
  const server = await serveOnLoopback((_, response, raw) => {
    bodies.push(JSON.parse(raw.toString()));
    const message = refuse(bodies.at(-1));
    if (message) return sendJson(response, 400, { error: { message } });
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(deltas.map((delta) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`).join("") + end);
  });
  onTestFinished(() => server.close());
  const [provider, id] = ref.split("/");
  const settings = { api: "openai-completions", baseUrl: server.url, apiKey: "key", models: [{ id, reasoning: true }] };
  return { model: modelFrom(ref, { models: { providers: { [provider]: settings } } }), bodies };
}

test("a stream with no finish_reason is whole if it ends in [DONE], and only then", async () => {
  const whole = await serve("own/any", [{ content: "Hi." }]);
  expect(await ask(whole.model)).toMatchObject({ text: "Hi.", ending: "complete" });
  const cut = await serve("own/any", [{ content: "Hi." }], { end: "" });
  await expect(ask(cut.model)).rejects.toMatchObject({ kind: "cut_off" });
});

const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
const part = (index, id, name, json) => ({ index, id, function: { name, arguments: json } });
const _ = undefined;

test.each([
  ["interleaved", [part(0, "x", "read"), part(1, "y", "read"), part(0, _, _, A), part(1, _, _, B)]],
  ["with one index", [part(0, "x", "read", A), part(0, "y", "read", B)]],
  ["with one index and no id", [part(0, "", "read", A), part(0, "", "read"), part(0, _, _, B)]],
  ["with one index and one id", [part(0, "x", "read", A), part(0, "x", "read", B)]],
  ["with one id", [part(0, "x", "read", A), part(1, "x", "read", B)]],
  ["by id alone", [part(_, "x", "read"), part(_, "y", "read"), part(_, "x", _, A), part(_, "y", _, B)]],
  ["with the name repeated", [part(1, "x", "read", '{"path":'), part(1, _, "read", '"a"}'), part(2, "y", "read", B)]],
  ["with a new id on each piece", [part(0, "x", "read"), part(0, "z", "", A), part(1, "y", "read", B)]],
  ["with each piece numbered", [part(0, "x", "read"), part(1, _, _, A), part(2, "y", "read"), part(3, _, _, B)]],
  ["repeated whole", [part(0, "x", "read", A), part(0, "x", "read", A), part(1, "y", "read", B)]],
  ["after a placeholder", [part(0, "x", "read", "{}"), part(0, _, _, A), part(1, "y", "read", B)]],
  ["repeated with no id", [part(0, "x", "read", A), part(0, _, _, A), part(1, "y", "read", B)]],
  ["before a placeholder", [part(0, "x", "read", A), part(0, _, _, "{}"), part(1, "y", "read", B)]],
  [
    "with the name and a new id on each piece",
    [part(0, "x", "read", '{"path":'), part(0, "z", "read", '"a"}'), part(1, "y", "read", B)],
  ],
  ["with all arguments at index 0", [part(0, "x", "read"), part(0, _, _, A), part(1, "y", "read"), part(0, _, _, B)]],
  ["as objects", [part(0, "x", "read", { path: "a" }), part(1, "y", "read", { path: "b" })]],
])("two calls that are sent %s are two calls", async (_, parts) => {
  const { model } = await serve(
    "own/any",
    parts.map((one) => ({ tool_calls: [one] })),
  );
  const { toolCalls } = await ask(model, { tools });
  expect(toolCalls).toMatchObject([A, B].map((json) => ({ name: "read", arguments: json })));
  expect(new Set(toolCalls.map(({ id }) => id)).size).toBe(2);
});

test.each([
  "Conversation roles must alternate user/assistant/user/assistant/...",
  "System role not supported",
  "Error rendering prompt with jinja template: Unknown filter",
  "You must provide a chat template if the tokenizer does not define one.",
  "No models loaded. Please load a model in the developer page.",
  'Failed to load model "big". Error: insufficient system resources',
  '"nomic-embed-text" does not support chat',
])("%j is a fault of the set-up, which other words cannot mend", (detail) => {
  expect(httpFailure({ status: 400, detail }).kind).toBe("misconfigured");
});

const afterCalls = (reply) => [
  { role: "user", text: "hi" },
  { role: "assistant", text: "", ...reply },
  ...reply.toolCalls.map(({ id, name }) => ({ role: "tool", callId: id, name, text: "done", failed: false })),
];

test("Gemini gets each call's extra_content back, and the documented stand-in for another model's call", async () => {
  const extra_content = { google: { thought_signature: "signed" } };
  const tool_calls = [{ ...part(0, "x", "read", A), extra_content }, part(1, "y", "read", B)];
  const { model, bodies } = await serve("own/gemini-3-flash-preview", [{ tool_calls }]);
  const reply = await ask(model, { tools });
  for (const writer of [model.ref, "other/model"])
    await ask(model, { tools, messages: afterCalls({ ...reply, model: writer }) });

  expect(bodies.slice(1).map(({ messages }) => messages[2].tool_calls.map((call) => call.extra_content))).toEqual([
    [extra_content, undefined],
    [{ google: { thought_signature: "skip_thought_signature_validator" } }, undefined],
  ]);
  expect(bodies[1].messages[2]).not.toHaveProperty("reasoning_details");
});

test.each([
  ["own/mistral-large-latest", 2],
  ["own/house-model", 3],
])("%s, which refuses a user message after a tool's, answers twice in %i requests", async (ref, count) => {
  const refuse = ({ messages }) => messages.at(-2).role === "tool" && "Unexpected role 'user' after role 'tool'";
  const { model, bodies } = await serve(ref, [{ content: "Hi." }], { refuse });
  const messages = [
    ...afterCalls({ toolCalls: [{ id: "x", name: "read", arguments: A }] }),
    { role: "user", text: "and?" },
  ];
  for (const _ of [1, 2]) expect((await ask(model, { tools, messages })).text).toBe("Hi.");
  expect(bodies).toHaveLength(count);
});

test.each([
  ["openai/gpt-5.2", ["high", "high"]],
  ["openai/gpt-5.4", ["none", "high"]],
  ["azure/gpt-5.6-terra", ["high", "none", "high"]],
])("%s, asked with tools and then without, is sent the efforts %j", async (ref, efforts) => {
  const refuse = ({ model, tools, reasoning_effort }) =>
    tools &&
    model !== "gpt-5.2" &&
    reasoning_effort !== "none" &&
    `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions.`;
  const { model, bodies } = await serve(ref, [{ content: "Hi." }], { refuse });
  await ask(model, { tools, thinking: "high" });
  await ask(model, { thinking: "high" });
  expect(bodies.map((body) => body.reasoning_effort)).toEqual(efforts);
});

test.each([
  [
    429,
    "rate_limit_exceeded Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000.",
    "context_overflow",
  ],
  [
    429,
    "rate_limit_exceeded Rate limit reached for gpt-4o on tokens per min (TPM): Limit 30000, Used 29000.",
    "rate_limited",
  ],
  [
    400,
    "model_max_prompt_tokens_exceeded prompt token count of 130000 exceeds the limit of 128000",
    "context_overflow",
  ],
  [400, "InternalError.Algo.InvalidParameter: Range of input length should be [1, 129024]", "context_overflow"],
  [undefined, "tool_use_failed invalid_request_error Failed to call a function.", "cut_off"],
])("%s %s is %s", (status, detail, kind) => {
  expect(httpFailure({ status, detail }).kind).toBe(kind);
});

test("a call that Groq could not parse is asked for again", async () => {
  const chat = await startBot();
  chat.model.script.push({ error: { status: 400, code: "tool_use_failed", message: "Failed to call a function." } });
  expect(await chat.say("hi")).toEqual(["echo: hi"]);
});
