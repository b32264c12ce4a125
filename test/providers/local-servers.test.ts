import { defineTool } from "natter";
import { testBot } from "natter/testing";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { en } from "../../src/base/texts/en.js";
import { httpFailure } from "../../src/core/provider/failure.js";
import { fitTools } from "../../src/models/providers/schemas.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { AWKWARD_TOOLS, brokenTool, toolWith } from "../support/awkward-tools.js";
import { AWS_ENV, modelFrom, startStrict, vendorsAt } from "../support/vendors.js";
import { merge } from "../support/world.js";

const LLAMA_APIS = { llama: "openai-completions", responses: "openai-responses", messages: "anthropic-messages" };

function configFor(url, providers = {}) {
  const llamas = Object.entries(LLAMA_APIS).map(([id, api]) => [id, { api, baseUrl: `${url}/llama.cpp/v1` }]);
  return merge(vendorsAt(url), { models: { providers: merge(Object.fromEntries(llamas), providers) } });
}

async function start(model, { tools, config = {} } = {}) {
  const strict = await startStrict();
  const chat = await testBot({ model, tools, env: AWS_ENV, config: merge(configFor(strict.url), config) });
  onTestFinished(chat.stop);
  const warnings = () => chat.logs.filter(({ level }) => level === "warn").map(({ msg }) => msg);
  return { ...chat, strict, warnings, lastBody: () => strict.requests.at(-1).body };
}

test.each([
  ["ollama/small-8k", undefined, 8192],
  ["ollama/small-8k", 16_000, 8192],
  ["ollama/large", undefined, 32_768],
  ["ollama/large", 65_536, 65_536],
  ["llama/any", undefined, 8192],
  ["messages/any", 32_768, 8192],
  ["responses/any", 4096, 4096],
  ["deepseek/deepseek-v4", undefined, 1_000_000],
])("%s, configured with a window of %s, has %i", async (ref, contextWindow, expected) => {
  const [provider, id] = ref.split("/");
  const model = modelFrom(
    ref,
    configFor((await startStrict()).url, { [provider]: { models: [{ id, ...(contextWindow && { contextWindow }) }] } }),
  );
  await model.askServer(expect.unreachable);
  expect(model.contextWindow).toBe(expected);
});

test("a server that is not ready is asked again, and one that has answered is not", async () => {
  const answers = [
    [503, {}],
    [200, { data: [{ id: "qwen3", max_model_len: 200_000 }] }],
  ];
  let asked = 0;
  const server = await serveOnLoopback((_, response) => sendJson(response, ...answers[asked++]));
  onTestFinished(server.close);
  const model = modelFrom("vllm/qwen3", { models: { providers: { vllm: { baseUrl: server.url } } } });

  for (const expected of [128_000, 200_000, 200_000]) {
    await model.askServer(expect.unreachable);
    expect(model.contextWindow).toBe(expected);
  }
  expect(asked).toBe(2);
});

test("a vendor's own server is asked nothing", () => {
  expect(modelFrom("openai/gpt-5.2", {}, { OPENAI_API_KEY: "key" }).askServer).toBeUndefined();
});

test("Ollama's window and abilities hold from the first command, and it may cut no prompt", async () => {
  const chat = await start("ollama/thinker-8k");
  expect((await chat.say("/status"))[0]).toContain("/8.2k");
  await chat.say("/think high hi");
  expect(chat.lastBody()).toMatchObject({ think: "high", truncate: false, shift: false, options: { num_ctx: 8192 } });
  expect(await chat.say("word ".repeat(9000))).toEqual([en.failure.context_overflow]);
});

test("a window that the tools alone overflow is a fault of the set-up", async () => {
  const chat = await start("llama/any", { tools: [toolWith("huge", { description: "word ".repeat(8000) })] });
  chat.strict.script.push({ error: { status: 400, message: "request exceeds the available context size" } });
  expect(await chat.say("hi")).toEqual([en.failure.misconfigured]);
  expect(chat.warnings().at(-1)).toContain("llama/any has a window of 8192 tokens");
});

test("a model without tools chats without them, even after another's calls, and the log says so once", async () => {
  const chat = await start("ollama/qwen3", {
    config: { agents: { defaults: { models: { "ollama/tinyllama": {} } } } },
  });
  chat.strict.script.push({ calls: [{ name: "session_status", input: {} }] });
  await chat.say("How are you?");
  await chat.say("/model ollama/tinyllama");

  for (const text of ["hi", "again"]) expect(await chat.say(text)).toEqual(["Fine."]);
  expect(chat.strict.refusals).toEqual([]);
  const sent = JSON.stringify(chat.lastBody());
  expect(sent).toContain("Result of session_status");
  expect(sent).not.toMatch(/"tool(s|_calls)?"|memory_search/);
  expect(chat.warnings()).toEqual([expect.stringContaining("ollama/tinyllama cannot call tools")]);
});

test("a server that refuses all tools without notice is sent none from then on", async () => {
  const chat = await start("llama/any");
  const error = { status: 400, message: '"auto" tool choice requires --enable-auto-tool-choice to be set' };
  chat.strict.respond = ({ body }) => (body.tools ? { error } : { text: ["Fine."] });

  for (const text of ["hi", "again"]) expect(await chat.say(text)).toEqual(["Fine."]);
  expect(chat.strict.requests.map(({ body }) => "tools" in body)).toEqual([true, true, false, false]);
  expect(chat.warnings()).toEqual([expect.stringMatching(/cannot call tools.*--enable-auto-tool-choice/)]);
});

test("an error that only quotes a person takes no tools away", async () => {
  const chat = await start("llama/any");
  const words = "this model does not support tools";
  chat.strict.script.push({ error: { status: 400, message: `cannot read "${words}"` } });
  await chat.say(words);
  await chat.say("hi");
  expect(chat.lastBody().tools).toBeDefined();
});

const SERVERS = [
  "llama/any",
  "responses/any",
  "messages/any",
  "ollama/qwen3",
  "amazon-bedrock/us.anthropic.claude-sonnet-4-6-v1:0",
];

test.each(SERVERS)("%s takes every tool's schema, and a second message", async (ref) => {
  const chat = await start(ref, { tools: AWKWARD_TOOLS });
  for (const text of ["hi", "again"]) expect(await chat.say(text)).toEqual(["Fine."]);
  expect(chat.strict.refusals).toEqual([]);
  for (const { name } of [...AWKWARD_TOOLS, { name: "exec" }])
    expect(JSON.stringify(chat.lastBody())).toContain(`"${name}"`);
});

test.each(SERVERS)("on %s, the tools that are refused are left out and named", async (ref) => {
  const chat = await start(ref, { tools: [brokenTool("bad_one"), toolWith("good", {}), brokenTool("bad_two")] });
  expect(await chat.say("my diary")).toEqual(["Fine."]);
  expect(chat.warnings()).toEqual(["bad_one", "bad_two"].map((name) => expect.stringContaining(`the tool ${name},`)));
  expect(JSON.stringify(chat.strict.requests.slice(1, -1))).not.toContain("my diary");
  expect(JSON.stringify(chat.lastBody())).toMatch(/^(?=.*"good")(?=.*"exec")/);

  const before = chat.strict.requests.length;
  await chat.say("again");
  expect(chat.strict.requests).toHaveLength(before + 1);
});

test("tools that are refused only together are searched once", async () => {
  const chat = await start("llama/any", { tools: [toolWith("one", {})] });
  await chat.say("hi");
  const all = chat.lastBody().tools.length;
  const error = { status: 400, message: "failed to parse grammar" };
  chat.strict.respond = ({ body }) => (body.tools.length === all ? { error } : { text: ["Fine."] });

  for (const text of ["one", "two"]) expect(await chat.say(text)).toEqual([en.failure.misconfigured]);
  expect(chat.strict.requests).toHaveLength(1 + 4 + 1);
});

test("what a schema loses is told in words or checked when the tool runs", async () => {
  const input = z.object({ code: z.string().regex(/\d+/).max(3000) });
  const chat = await start("llama/any", {
    tools: [defineTool({ name: "look", description: "Look.", input, run() {} })],
  });
  chat.strict.script.push({ calls: [{ name: "look", input: { code: "x".repeat(3001) } }] });
  await chat.say("hi");

  const { tools, messages } = chat.lastBody();
  const { parameters } = tools.find((tool) => tool.function.name === "look").function;
  expect(parameters.properties.code).toEqual({ type: "string", description: "Must match /\\d+/" });
  expect(messages.at(-1).content).toMatch(/^Bad arguments(?=.*pattern)(?=.*3000)/s);
});

test("a vendor keeps patterns and bounds, and an argument may be named like a keyword", () => {
  const properties = {
    pattern: { type: "string" },
    maxLength: { enum: [{ pattern: "x" }] },
    required: { type: "boolean" },
  };
  const named = { name: "a", description: "", parameters: { type: "object", properties } };
  const bounded = toolWith("b", { type: "string", pattern: "[a-z]", maxLength: 8000 });
  expect(fitTools([named], modelFrom("ollama/qwen3", {}))).toEqual([named]);
  expect(fitTools([bounded], modelFrom("openai/gpt-5.2", {}, { OPENAI_API_KEY: "key" }))).toEqual([bounded]);
});

test.each([
  [400, '"plain" does not support thinking'],
  [400, "Unsupported parameter: 'max_tokens' is not supported with this model."],
  [500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"],
  [500, "model requires more system memory (9.1 GiB) than is available (3.2 GiB)"],
])("a %i of %s is a fault of the set-up, and its cause is logged", async (status, message) => {
  const chat = await start("llama/any");
  chat.strict.script.push({ error: { status, message } });
  expect(await chat.say("hi")).toEqual([en.failure.misconfigured]);
  expect(chat.warnings()).toEqual([expect.stringContaining(message)]);
});

test.each([
  [404, "No endpoints found that support tool use.", "unsupported"],
  [500, "tools param requires --jinja flag", "unsupported"],
  [400, "Invalid 'tools[3].function.parameters': too deep", "schema"],
  [400, "* GenerateContentRequest.tools[0].function_declarations[2].name: Invalid function name.", "schema"],
  [400, 'JSON schema conversion failed: Unrecognized schema: {"description":"The context length"}', "schema"],
])("a %i of %s is about the tools", (status, detail, toolFault) => {
  expect(httpFailure({ status, detail })).toMatchObject({ kind: "misconfigured", toolFault });
});
