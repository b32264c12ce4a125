import { expect, onTestFinished, test, vi } from "vitest";
import { serveOnLoopback } from "../../src/testing/http.js";
import { ask, modelFrom, startStrict, startStrictBot, vendorsAt } from "../support/vendors.js";

const CLAUDE = "anthropic/claude-sonnet-4-6";
const BEDROCK = "amazon-bedrock/anthropic.claude-sonnet-4-6";
const GPT = "openai/gpt-5.2";
const GEMINI = "google/gemini-3-flash-preview";
const OLLAMA = "ollama/qwen3";
const ROUTED = "openrouter/someone/model";
const GLM = "zai/glm-5.2";
const DEEPSEEK = "deepseek/deepseek-v4-pro";
const KIMI = "moonshot/kimi-k2.6";
const MINIMAX = "minimax/MiniMax-M2.7";

/** The reply, or else the failure, of one call. No adapter may ask a second time. */
async function outcomeOf(ref, answer, params = {}) {
  const strict = await startStrict();
  strict.script.push(answer);
  const outcome = await ask(modelFrom(ref, vendorsAt(strict.url)), { params }).catch((error) => error);
  expect(strict.requests).toHaveLength(1);
  return outcome;
}

const says = (message, fields = {}) => ({ error: { message, ...fields } });
const routed = (error_type) => says("Provider returned error", { metadata: { error_type } });

test.each([
  [CLAUDE, 400, "no_credit", says("You have reached your specified workspace API usage limits.")],
  [CLAUDE, 429, "no_credit", says("Paused.", { details: { error_code: "enforced_spend_limit_reached" } })],
  [CLAUDE, 400, "context_overflow", says("input length and `max_tokens` exceed context limit: 199759 + 8192 > 200000")],
  [MINIMAX, 500, "rejected", says("input new_sensitive (1026)")],
  [BEDROCK, 400, "unknown_model", { message: "The provided model identifier is invalid." }],
  [BEDROCK, 400, "unknown_model", { message: "Invocation of model ID x with on-demand throughput isn’t supported." }],
  [BEDROCK, 429, "rate_limited", { message: "Too many tokens, please wait before trying again." }],
  [GPT, 429, "no_credit", says("Over the limit.", { code: "project_spend_limit_exceeded" })],
  [GPT, 429, "no_credit", says("None left.", { code: "credit_balance_exhausted" })],
  [GPT, 400, "unknown_model", says("The requested model 'gpt-5.2' does not exist.", { code: "model_not_found" })],
  [GEMINI, 400, "context_overflow", says("Request payload size exceeds the limit: 20971520 bytes.")],
  [KIMI, 429, "no_credit", says("Your account is suspended.", { type: "exceeded_current_quota_error" })],
  [GLM, 429, "no_credit", says("Your account is in arrears, please recharge and try again", { code: "1113" })],
  [GLM, 400, "context_overflow", says("Prompt exceeds max length", { code: "1261" })],
  [GLM, 400, "context_overflow", says("tokens in request more than max tokens allowed")],
  [GLM, 400, "unknown_model", says("Model does not exist, please check the model code", { code: "1211" })],
  [ROUTED, 400, "unknown_model", says("someone/model is not a valid model ID")],
  [ROUTED, 400, "context_overflow", routed("context_length_exceeded")],
  [ROUTED, 403, "rejected", routed("refusal")],
  [ROUTED, 403, "rejected", says("Request blocked: prompt injection patterns detected")],
  [ROUTED, 403, "bad_credentials", routed("permission_denied")],
  [ROUTED, 503, "unavailable", says("The moderation service is down.")],
  [ROUTED, 402, "no_credit", routed("payment_required")],
  [
    ROUTED,
    400,
    "context_overflow",
    { object: "error", message: "This model's maximum context length is 4096 tokens." },
  ],
  [ROUTED, 400, "context_overflow", [says("The input token count exceeds the maximum.")]],
])("from %s, a %i is %s: %j", async (ref, status, kind, body) => {
  expect(await outcomeOf(ref, { error: { status, body } })).toMatchObject({ kind });
});

test.each([
  [CLAUDE, "overloaded_error", "Overloaded", "unavailable"],
  [CLAUDE, "rate_limit_error", "Slow down.", "rate_limited"],
  [CLAUDE, "authentication_error", "Expired.", "bad_credentials"],
  [CLAUDE, "billing_error", "Unpaid.", "no_credit"],
  [BEDROCK, "throttlingException", "Too many tokens.", "rate_limited"],
  [BEDROCK, "modelStreamErrorException", "Try again.", "unavailable"],
  [BEDROCK, "validationException", "Input is too long for requested model.", "context_overflow"],
  [GPT, "server_error", "Sorry.", "unavailable"],
  [GPT, "slow_down", "Too fast.", "rate_limited"],
  [GPT, "bio_policy", "No.", "rejected"],
  [GPT, "image_too_large", "No.", "rejected"],
  [GPT, "context_length_exceeded", "No.", "context_overflow"],
  [GEMINI, 503, "The model is overloaded.", "unavailable"],
  [GEMINI, 429, "Resource exhausted.", "rate_limited"],
  [OLLAMA, 0, "error parsing tool call", "unavailable"],
  [ROUTED, 429, "Rate limit exceeded", "rate_limited"],
  [GLM, "1301", "System detected potentially unsafe or sensitive content in input or generation.", "rejected"],
])("inside a stream of %s, the error %s %j is %s", async (ref, code, message, kind) => {
  for (const transport of ref === GPT ? ["sse", "websocket"] : [undefined]) {
    const answer = { text: ["So", " far"], fault: { code, message } };
    expect(await outcomeOf(ref, answer, { transport })).toMatchObject({ kind });
  }
});

test.each([
  [CLAUDE, "model_context_window_exceeded", { ending: "length" }],
  [CLAUDE, "schema_enforcement_failed", { kind: "cut_off" }],
  [BEDROCK, "guardrail_intervened", { ending: "refusal" }],
  [BEDROCK, "malformed_tool_use", { kind: "cut_off" }],
  [GEMINI, "RECITATION", { ending: "refusal" }],
  [GEMINI, "MALFORMED_FUNCTION_CALL", { kind: "cut_off" }],
  [GEMINI, "TOO_MANY_TOOL_CALLS", { kind: "cut_off" }],
  [GEMINI, "CONTINUATION", { ending: "length" }],
  [DEEPSEEK, "insufficient_system_resource", { kind: "cut_off" }],
  [DEEPSEEK, "aborted", { kind: "cut_off" }],
  [GLM, "sensitive", { ending: "refusal" }],
  [GLM, "model_context_window_exceeded", { ending: "length" }],
])("when %s stops with %s, the call ends in %j", async (ref, stopReason, outcome) => {
  expect(await outcomeOf(ref, { text: ["So far"], stopReason })).toMatchObject(outcome);
});

test.each([
  [GPT, { status: 429, headers: { "retry-after-ms": "1500", "retry-after": "2" } }, 1500],
  [GPT, { status: 429, message: "Rate limit reached. Please try again in 1.5s." }, 1500],
  [GPT, { status: 429, message: "Rate limit reached. Please try again in 20ms." }, 20],
  [GPT, { status: 429, headers: { "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" } }, undefined],
  [GPT, { status: 429, headers: { "retry-after": "soon" } }, undefined],
  [GEMINI, { status: 429, body: says("Quota.", { details: [{ retryDelay: "34s" }] }) }, 34_000],
  [ROUTED, { status: 402, headers: { "retry-after": "3" } }, 3000],
])("from %s, %j asks for a wait of %s ms", async (ref, error, retryAfterMs) => {
  expect(await outcomeOf(ref, { error })).toMatchObject({ kind: "rate_limited", retryAfterMs });
});

test("a wait can be given as a date", async () => {
  const headers = { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() };
  const { retryAfterMs } = await outcomeOf(CLAUDE, { error: { status: 503, headers } });
  expect(Math.round(retryAfterMs / 600_000)).toBe(6);
});

test("a window that is full before the answer begins is compacted", async () => {
  const chat = await startStrictBot([GLM]);
  await chat.say("lorem ipsum ".repeat(200));
  chat.strict.script.push({ stopReason: "model_context_window_exceeded" }, { text: ["They said lorem."] });

  expect((await chat.say("and?")).at(-1)).toBe("Fine.");
  expect(JSON.stringify(chat.lastBody().messages)).toMatch(/^(?!.*ipsum).*They said lorem/);
});

const LOADED_WORDS = "insufficient funds, API key invalid, context window, unknown model, signature, try again in 50s";
const invalid = (input) => ({ detail: [{ type: "string_type", loc: ["body", "messages"], msg: "Not valid", input }] });
const hostSays = (error) => says("Provider returned error", { metadata: { raw: JSON.stringify({ error }) } });

test.each([
  [OLLAMA, 500, "unavailable", { error: `error parsing tool call: raw='${LOADED_WORDS}', err=invalid character` }],
  [ROUTED, 500, "unavailable", says(`Failed to parse input at pos 12: ${LOADED_WORDS}`)],
  [ROUTED, 500, "unavailable", says(`Failed to parse tool call arguments as JSON; last read: '${LOADED_WORDS}'`)],
  [ROUTED, 422, "rejected", invalid(LOADED_WORDS)],
  [ROUTED, 400, "rejected", says(`1 validation error: {'msg': 'Not valid', 'input': '${LOADED_WORDS}'}`)],
  [ROUTED, 400, "rejected", says(`Not valid [type=string_type, input_value='${LOADED_WORDS}']`)],
  [ROUTED, 400, "rejected", hostSays(invalid(LOADED_WORDS))],
  [ROUTED, 400, "cut_off", hostSays({ code: "tool_use_failed", failed_generation: LOADED_WORDS })],
  [DEEPSEEK, 422, "rejected", says(`messages[1]: invalid type: string "${LOADED_WORDS}", expected a sequence`)],
  [GPT, 400, "misconfigured", says("Invalid schema for function 'get_credit_balance': array schema missing items.")],
  [ROUTED, 400, "rejected", says("attempted to call tool 'context_size' which was not in request.tools")],
])("what an error of %s quotes does not decide what its %i is (%s): %j", async (ref, status, kind, body) => {
  const failure = await outcomeOf(ref, { error: { status, body } });
  expect(failure).toMatchObject({ kind, historyFault: undefined, retryAfterMs: undefined });
  expect(failure.message).not.toContain("funds");
});

test("an error's code still counts when its message ends in a quotation", async () => {
  const fault = { code: "context_length_exceeded", message: "No room for input_value='hello'" };
  for (const ref of [GPT, ROUTED]) {
    expect(await outcomeOf(ref, { text: ["So", " far"], fault })).toMatchObject({ kind: "context_overflow" });
  }
});

test("what Ollama quotes of an answer stays out of the log, and costs no history", async () => {
  const chat = await startStrictBot([OLLAMA]);
  await chat.say("lorem ipsum ".repeat(200));
  const failWith = (words) => ({ fault: { code: 0, message: `error parsing tool call: raw='my diary: ${words}'` } });
  chat.strict.script.push(failWith("context window"), failWith("insufficient funds"));

  expect(await chat.say("hi")).toEqual(["Fine."]);
  expect(JSON.stringify(chat.lastBody().messages)).toContain("ipsum");
  expect(JSON.stringify(chat.logs)).not.toContain("my diary");
});

async function modelThatSends(ref, status, body, headers) {
  const server = await serveOnLoopback((_, response) => response.writeHead(status, headers).end(body));
  onTestFinished(() => server.close());
  return modelFrom(ref, vendorsAt(server.url));
}

test.each([
  [CLAUDE, "event: content_block_delta\ndata: {my diary\n\n"],
  [GPT, "data: {my diary\n\n"],
  [KIMI, "data: {my diary\n\n"],
  [GEMINI, "data: {my diary\n\n"],
  [OLLAMA, '{my diary\n{"message":{"content":"The rest."},"done":true}\n'],
])("a damaged piece of %s's stream is not skipped, printed or quoted", async (ref, stream) => {
  const printers = [vi.spyOn(console, "warn"), vi.spyOn(console, "error")];
  onTestFinished(() => void vi.restoreAllMocks());
  const model = await modelThatSends(ref, 200, stream);

  await expect(ask(model)).rejects.toMatchObject({ kind: "cut_off", message: "the stream is not valid JSON" });
  expect(printers.flatMap(({ mock }) => mock.calls)).toEqual([]);
});

test.each([CLAUDE, BEDROCK, GPT, GEMINI, OLLAMA])("for %s, a proxy's page is sorted by its status", async (ref) => {
  const model = await modelThatSends(ref, 413, "<html><h1>Request Entity Too Large</h1></html>");
  await expect(ask(model)).rejects.toMatchObject({ kind: "context_overflow" });
});

test.each([
  [429, { "retry-after": "7" }, { kind: "rate_limited", retryAfterMs: 7000 }],
  [
    308,
    { location: "wss://me:secret@127.0.0.1:1/v2" },
    { message: expect.stringContaining("to wss://127.0.0.1:1/v2.") },
  ],
])(
  "a WebSocket's handshake that gets a %i with %j is read as a request's would be",
  async (status, headers, failure) => {
    const model = await modelThatSends(GPT, status, "", headers);
    await expect(ask(model, { params: { transport: "websocket" } })).rejects.toMatchObject(failure);
  },
);

test("an answer that a 303 points to is fetched, and the request is not made again", async () => {
  const asked = [];
  const server = await serveOnLoopback(({ method, url }, response) => {
    asked.push(`${method} ${url}`);
    if (method === "POST") response.writeHead(303, { location: "/result" }).end();
    else response.end('{"message":{"content":"Late."},"done":true}');
  });
  onTestFinished(() => server.close());

  expect((await ask(modelFrom(OLLAMA, vendorsAt(server.url)))).text).toBe("Late.");
  expect(asked).toEqual(["POST /api/chat", "GET /result"]);
});
