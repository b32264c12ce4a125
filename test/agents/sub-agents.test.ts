import { defineTool } from "natter";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { estimateTokens } from "../../src/models/providers/tokens.js";
import { sentIn, withWindow } from "../context/support.js";
import { startBot } from "../support/bot.js";
import { never } from "../support/scratch.js";
import { startStrictBot } from "../support/vendors.js";
import { BACKENDS } from "../support/world.js";
import { call, resultsIn, toolsIn, use } from "./support.js";

const spawn = (task = "look") => call("sessions_spawn", { task });
const tool = (name, more) => defineTool({ name, description: "Test.", input: z.object({}), run: () => "ran", ...more });
const tokens = (prompt_tokens) => ({ usage: { prompt_tokens, completion_tokens: 0 } });
const limits = (subagents) => ({ config: { agents: { defaults: { subagents } } } });
const isSubAgent = ({ body }) => body.messages[0].content.includes("You are a sub-agent");

test("a sub-agent works in a context of its own, and its parent gets only the report", async () => {
  // One slot is enough, as the sub-agent runs in its parent's.
  const chat = await startBot({
    files: { "plan.md": "ship it" },
    config: { agents: { defaults: { maxConcurrent: 1 } } },
  });
  await chat.say("the earlier chat");
  await chat.say("/verbose on");
  chat.model.script.push(spawn("sum up plan.md"), call("read", { path: "plan.md" }), {
    text: "<think>hm</think>It is go.",
  });

  expect(await chat.say("go")).toEqual([
    "🧩 Sessions spawn: sum up plan.md",
    expect.stringMatching(/^↳ .* Read: .*plan.md/),
    "echo: go",
  ]);
  const [, , first, second, parent] = chat.model.requests;
  expect(first.said).toBe("sum up plan.md");
  expect(JSON.stringify(second.body)).not.toContain("the earlier chat");
  expect(resultsIn(second)).toEqual([expect.stringContaining("ship it")]);
  expect(resultsIn(parent)).toEqual(["It is go."]);
  expect(JSON.stringify(parent.body)).not.toContain("ship it");
});

describe.each(BACKENDS)("on %s", (backend) => {
  const footer = {
    messages: { responseUsage: "full", usageTemplate: "{usage.input_tokens} in, context {context.used}" },
  };

  test("its calls are billed to the parent, and are not the parent's context", async () => {
    const chat = await startBot({ backend, config: footer });
    chat.model.script.push(
      { ...spawn(), ...tokens(100) },
      { ...call("read", { path: "." }), ...tokens(300) },
      { text: "report", ...tokens(400) },
      { text: "done", ...tokens(110) },
    );
    expect((await chat.say("go")).join()).toContain("910 in, context 110");
  });

  test("/stop ends it, and the call that was cut short is counted", async () => {
    const chat = await startBot({ backend });
    chat.model.script.push(
      { ...spawn(), ...tokens(100) },
      { ...call("read", { path: "." }), ...tokens(300) },
      { text: ["Well", never()] },
    );
    const receipt = await chat.send("go");
    await chat.untilModelIsAsked(3);

    expect(await chat.say("/stop")).toEqual(["Stopped."]);
    await receipt.settled();
    await expect.poll(() => chat.lastRequest().wasAborted).toBe(true);
    expect((await chat.say("/usage cost")).join()).toMatch(/400 tokens.*3 calls/);
    expect(await chat.say("next")).toEqual(["echo: next"]);
    expect(chat.model.requests).toHaveLength(4);
  });
});

test("by default it cannot start another", async () => {
  const chat = await startBot();
  chat.model.script.push(spawn(), spawn("deeper"));
  await chat.say("go");
  expect(toolsIn(chat.model.requests[1])).not.toContain("sessions_spawn");
  expect(resultsIn(chat.model.requests[2])).toEqual([expect.stringContaining('There is no tool "sessions_spawn"')]);
});

test("the limit on their number covers every depth, and starts over with each turn", async () => {
  const chat = await startBot(limits({ maxSpawnDepth: 2, maxPerTurn: 2 }));
  chat.model.script.push(spawn("one"), spawn("two"), { text: "from two" }, { text: "from one" }, spawn("three"));
  await chat.say("go");

  const [, one, two, oneAgain] = chat.model.requests;
  expect([one, two].map((request) => toolsIn(request).includes("sessions_spawn"))).toEqual([true, false]);
  expect(resultsIn(oneAgain)).toEqual(["from two"]);
  expect(resultsIn(chat.lastRequest())).toEqual(["from one", expect.stringContaining("may start 2 sub-agents")]);
  expect(await use(chat, "sessions_spawn", { task: "four" })).toBe("echo: four");
});

test("its step limit and its model's failure come back as results", async () => {
  const chat = await startBot({ config: { agents: { defaults: { maxSteps: 3 } } } });
  chat.model.script.push({ error: { status: 400, message: "the provider's own words" } });
  expect(await use(chat, "sessions_spawn", { task: "fail" })).toBe("Error: The model call failed (rejected).");

  chat.model.respond = (request) => (isSubAgent(request) ? call("read", { path: "." }) : { text: "done" });
  expect(await use(chat, "sessions_spawn", { task: "loop" })).toContain("its limit of 3 steps");
  expect(chat.model.requests.filter(({ said }) => said === "loop")).toHaveLength(3);
});

test("it has its parent's tools, less any that may need approval", async () => {
  const tools = [
    tool("admin", { ownerOnly: true }),
    tool("risky", { needsApproval: () => true }),
    tool("shell", { elevated: true }),
  ];
  const chat = await startBot({ tools });
  chat.model.script.push(spawn(), { calls: tools.map(({ name }) => ({ name, input: {} })) });
  await chat.say("go");
  const refused = expect.stringContaining("There is no tool");
  expect(resultsIn(chat.model.requests[2])).toEqual(["ran", refused, refused]);
});

test("its results are cut and trimmed to its window, as its parent's are", async () => {
  const files = { "big.txt": "some words\n".repeat(700), "dense.txt": "字".repeat(11_000) };
  const chat = await startBot({ files, config: withWindow(10_000) });
  const read = (path) => ({ ...call("read", { path }), usage: null });
  chat.model.script.push(spawn(), read("dense.txt"), ...Array(10).fill(read("big.txt")), { text: "report" });
  await chat.say("go");

  const [, dense, ...later] = chat.model.requests.filter(isSubAgent);
  expect(estimateTokens(resultsIn(dense)[0])).toBeLessThanOrEqual(3020);
  expect(later.map((request) => resultsIn(request).at(-1))).toEqual(Array(10).fill(files["big.txt"]));
  for (const request of later) expect(estimateTokens(sentIn(request))).toBeLessThan(10_000);
});

test("ultra names the tool only to a model that has it", async () => {
  const chat = await startStrictBot(["openai/gpt-5.6-sol"]);
  await chat.say("/think ultra hi");
  expect(chat.lastBody().input.at(-1).content).toContain("sessions_spawn");
  expect(chat.lastBody().tools.map(({ name }) => name)).toContain("sessions_spawn");

  await chat.restart({ tools: { deny: ["sessions_spawn"] } });
  await chat.say("/think ultra hi");
  expect(JSON.stringify(chat.lastBody())).not.toContain("sessions_spawn");
});
