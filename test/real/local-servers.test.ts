import { testBot } from "natter/testing";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { AWKWARD_TOOLS, brokenTool } from "../support/awkward-tools.js";
import { runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { startLlama, startOllama, WINDOW } from "./support/model-servers.js";
import { startRelay } from "./support/relay.js";
import { JINJA_TEMPLATE_WITHOUT_TOOLS } from "./support/templates.js";
import { GREETING } from "./support/tiny-model.js";

const SCRIPTS = [{ cue: "Ponder.", thought: "Let me see.", text: ["Pondered."] }];
/** The second cue is how the request to try again ends. */
const WRITTEN_CALLS = ["Check.", "code block.]"].map((cue) => ({
  cue,
  calls: [{ name: "session_status", input: {} }],
}));

const servers = {};
beforeAll(async () => {
  servers.llama = await startLlama(SCRIPTS);
  servers.plainLlama = await startLlama(WRITTEN_CALLS, { template: JINJA_TEMPLATE_WITHOUT_TOOLS });
  servers.ollama = await startOllama(SCRIPTS);
});
afterAll(() => Promise.all(Object.values(servers).map(({ stop }) => stop())));

/** The same model twice, as `local/` and as `twin/`. */
function configFor(url, api, entry) {
  const provider = { api, baseUrl: `${url}/v1`, models: [entry] };
  return { models: { providers: { local: provider, twin: provider } } };
}

async function start(server, api, { tools, id = "tiny", ...facts } = {}) {
  const { url, close, requests } = await startRelay(servers[server].url);
  onTestFinished(close);
  const chat = await testBot({ model: `local/${id}`, tools, config: configFor(url, api, { id, ...facts }) });
  onTestFinished(chat.stop);
  const warnings = () => chat.logs.filter(({ level }) => level === "warn").map(({ msg }) => msg);
  // A slow machine may also draw the notice that the model is taking long.
  const say = async (text) => (await chat.say(text)).filter((reply) => reply !== en.turn.retrying);
  return { say, requests, warnings, statuses: () => requests.map(({ status }) => status) };
}

describe.each([
  ["ollama", "ollama"],
  ["llama", "openai-completions"],
  ["llama", "openai-responses"],
  ["llama", "anthropic-messages"],
])("%s on %s", (server, api) => {
  test("the window is the server's", async () => {
    const chat = await start(server, api, { contextWindow: 4 * WINDOW });
    expect((await chat.say("/status"))[0]).toContain("/8.2k");
  });

  test("a prompt that overflows is refused and not cut, and the history is compacted", async () => {
    const chat = await start(server, api);
    // Each digit is a token, so these are four times as large as Natter expects.
    const digits = "1234567890".repeat(330);
    expect(await chat.say(digits)).toEqual([GREETING]);
    // From a model's own count Natter would learn better, and compact before it asks.
    await chat.say("/model twin/tiny");
    expect((await chat.say(digits)).at(-1)).toBe(GREETING);
    expect(chat.statuses().slice(0, 2)).toEqual([200, 400]);
    expect(JSON.stringify(chat.requests.at(-1).body).split(digits)).toHaveLength(2);
  });

  test("it takes every tool's schema, an owner's too", async () => {
    const logged = servers[server].output().length;
    const chat = await start(server, api, { tools: AWKWARD_TOOLS });
    for (const text of ["Hi", "Again"]) expect(await chat.say(text)).toEqual([GREETING]);
    expect(chat.statuses()).toEqual([200, 200]);
    expect(JSON.stringify(chat.requests[0].body.tools)).toContain('"exec"');
    // llama.cpp only logs a grammar that it cannot parse, and goes on without one.
    expect(servers[server].output().slice(logged)).not.toContain("failed to parse grammar");
  });

  test("a tool that it refuses is left out and named", async () => {
    const chat = await start(server, api, { tools: [brokenTool("broken")] });
    expect(await chat.say("Hi")).toEqual([GREETING]);
    expect(chat.warnings()).toEqual([expect.stringContaining("refuses the tool broken,")]);
    expect(JSON.stringify(chat.requests.at(-1).body.tools)).toContain('"exec"');
  });
});

test.each([
  ["llama", "openai-completions", { reasoning: true, compat: { thinkingFormat: "qwen" } }],
  ["ollama", "ollama", {}],
])("on %s, /think switches thinking on and off", async (server, api, facts) => {
  const chat = await start(server, api, facts);
  await chat.say("/reasoning on");
  expect(await chat.say("Ponder.")).toEqual([expect.stringContaining("Let me see."), "Pondered."]);
  await chat.say("/think off");
  expect(await chat.say("Ponder.")).toEqual(["Pondered."]);
});

const NO_TOOLS = "local/plain cannot call tools";

describe.each([
  ["ollama", "ollama"],
  ["plainLlama", "openai-completions"],
])("a model without tools on %s", (server, api) => {
  test("chats without them", async () => {
    const chat = await start(server, api, { id: "plain" });
    expect(await chat.say("Hi")).toEqual([GREETING]);
    expect(chat.requests.map(({ body }) => body.tools)).toEqual([undefined]);
    expect(chat.warnings()).toEqual([expect.stringContaining(NO_TOOLS)]);
  });

  test("is named by doctor", async () => {
    const config = configFor(servers[server].url, api, { id: "plain" });
    const cwd = scratchFolder({ "natter.json": JSON.stringify(config) });
    expect((await runCli(["doctor"], { cwd })).stdout).toMatch(new RegExp(`warning +${NO_TOOLS}`));
  });
});

test("init names a model without tools, and still sets it up", async () => {
  const flags = ["--model", "ollama/plain", "--base-url", servers.ollama.url];
  const { code, stdout } = await runCli(["init", ...flags], { cwd: scratchFolder() });
  expect(stdout).toMatch(/warning +ollama\/plain cannot call tools/);
  expect(code).toBe(0);
});

test("on Ollama's compatible API, the lack of tools is learned from its refusal, and the log advises its own API", async () => {
  const chat = await start("ollama", "openai-completions", { id: "plain" });
  expect(await chat.say("Hi")).toEqual([GREETING]);
  expect(chat.warnings()).toEqual([expect.stringContaining('.api to "ollama"'), expect.stringContaining(NO_TOOLS)]);
});

test("a fault of the set-up is called that, and the log has its cause", async () => {
  const chat = await start("ollama", "ollama", { id: "plain", reasoning: true });
  expect(await chat.say("Hi")).toEqual([en.failure.misconfigured]);
  expect(chat.warnings().at(-1)).toContain("does not support thinking");
});

test("a call that llama.cpp passes on as text is neither shown nor run", async () => {
  const { say, warnings } = await start("plainLlama", "openai-completions");
  expect(await say("Check.")).toEqual([en.failure.tool_call_as_text]);
  expect(warnings().at(-1)).toContain("--jinja");
});
