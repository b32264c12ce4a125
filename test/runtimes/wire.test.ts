import { createBot } from "natter";
import { expect, test } from "vitest";
import { configSchema } from "../../src/app/config/schema.js";
import { en } from "../../src/base/texts/en.js";
import { worstCaseOf } from "../../src/chat/budgets/estimate.js";
import { Models } from "../../src/models/providers/models.js";
import { handOver } from "../../src/models/providers/runtimes/handover.js";
import { PROGRAM_PROVIDERS } from "../../src/models/providers/runtimes/profiles.js";
import { writeFiles } from "../support/scratch.js";
import { CLAUDE, CODEX, GEMINI, startWith } from "./support.js";

test("each level reaches Claude Code as its effort flag, over a configured one", async () => {
  const backend = { args: ["--effort", "medium", "--permission-mode", "plan", "--effort=high"] };
  const { chat, program } = await startWith(CLAUDE, { backend });
  const sent = async (level) => {
    expect(await chat.say(`/think ${level} hi`)).toEqual(["echo: hi"]);
    const { args, env } = program.lastRun();
    return [args.slice(0, args.indexOf("--print")).join(" "), env.MAX_THINKING_TOKENS];
  };

  expect(await sent("off")).toEqual(["--effort medium --permission-mode plan --effort=high", "0"]);
  expect(await sent("adaptive")).toEqual(["--permission-mode plan", undefined]);
  expect(await sent("minimal")).toEqual(["--permission-mode plan --effort low", undefined]);
  for (const level of ["low", "medium", "high", "xhigh", "max"]) {
    expect(await sent(level)).toEqual([`--permission-mode plan --effort ${level}`, undefined]);
  }
});

test("what a Claude sub-agent says stays out of the answer, and unknown output is skipped", async () => {
  const { chat, program } = await startWith(CLAUDE);
  const content = [{ type: "text", text: "inner" }];
  program.script([
    { raw: "not JSON" },
    { raw: { type: "rate_limit_event" } },
    { raw: { type: "assistant", parent_tool_use_id: "t1", message: { content } } },
    { raw: { type: "assistant", message: { content: [{ type: "novel" }, { type: "text", text: "outer" }] } } },
  ]);
  expect(await chat.say("go")).toEqual(["outer"]);
});

test.each([
  ["claude-cli/opus", "off, minimal, low, medium, high, xhigh, adaptive, max"],
  ["claude-cli/haiku", "off, minimal, low, medium, high"],
  ["google-gemini-cli/gemini-3-pro", "adaptive"],
  ["openai-codex/gpt-5.1", "off, low, medium, high"],
  ["openai-codex/gpt-5.3-codex", "off, low, medium, high, xhigh"],
  ["openai-codex/gpt-5.6-luna", "off, low, medium, high, xhigh, max"],
  ["openai-codex/gpt-5.6-terra", "off, low, medium, high, xhigh, max, ultra"],
])("%s offers %s", async (ref, options) => {
  const kind = [CLAUDE, GEMINI, CODEX].find((kind) => kind.ref.split("/")[0] === ref.split("/")[0]);
  const { chat } = await startWith({ ...kind, ref });
  expect(await chat.say("/think")).toEqual([expect.stringContaining(`Options: ${options}.`)]);
});

test("Codex gets the level as the turn's effort", async () => {
  const defaults = { models: { "openai-codex/gpt-5.3-codex": { alias: "older" } } };
  const { chat, program } = await startWith(CODEX, { defaults });
  for (const level of ["off", "low", "medium", "high", "xhigh", "max", "ultra"]) await chat.say(`/think ${level} hi`);
  await chat.say("/model older /think off hi");

  const efforts = program.runs().map(({ turn }) => turn.effort);
  expect(efforts).toEqual(["none", "low", "medium", "high", "xhigh", "max", "ultra", "low"]);
  expect(program.lastRun().thread).toMatchObject({ model: "gpt-5.3-codex", approvalPolicy: "never" });
});

test("fast mode sets and clears Codex's tier, and a configured tier beats it", async () => {
  const defaults = { models: { "openai-codex/gpt-5.5": { alias: "flex", params: { serviceTier: "flex" } } } };
  const { chat, program } = await startWith(CODEX, { defaults });
  for (const text of ["hi", "/fast on hi", "/fast off hi", "/fast auto hi", "/model flex /fast on hi"]) {
    await chat.say(text);
  }
  const tiers = [undefined, "priority", null, "priority", "flex"];
  expect(program.runs().map(({ turn }) => turn.serviceTier)).toEqual(tiers);
  expect(program.runs().map(({ thread }) => thread.serviceTier)).toEqual(tiers);
});

test("a turn after a fast one clears Codex's tier, though nobody has asked for that", async () => {
  const { chat, program } = await startWith(CODEX);
  for (const text of ["/fast on hi", "hi", "/fast on", "hi", "/fast default", "hi"]) await chat.say(text);
  expect(program.runs().map(({ turn }) => turn.serviceTier)).toEqual(["priority", null, "priority", null]);
});

test("an openai model runs on Codex with no key, at its configured price", async () => {
  const { chat, program } = await startWith(
    { ...CODEX, ref: "openai/gpt-5.6-sol" },
    {
      defaults: { models: { "openai/gpt-5.6-sol": { agentRuntime: "codex" } } },
      config: {
        models: { providers: { openai: { models: [{ id: "gpt-5.6-sol", cost: { input: 100, output: 0 } }] } } },
      },
    },
  );
  expect(await chat.say("/think ultra hi")).toEqual(["echo: hi"]);
  expect(program.lastRun().turn.effort).toBe("ultra");
  expect((await chat.say("/status"))[0]).toMatch(/openai\/gpt-5.6-sol · Runtime: codex.*\$0\.10/s);
});

test.each([
  [{}, false],
  [{ deny: ["memory_search"] }, true],
])("with the tools %j, whether Codex is given MEMORY.md and not a pointer to it is %s", async (tools, isGiven) => {
  const { chat, program } = await startWith(CODEX, { config: { tools }, files: { "MEMORY.md": "Likes tea." } });
  await chat.say("hi");
  const { instructions } = program.lastRun();
  expect([instructions.includes("Likes tea."), instructions.includes("Not shown here")]).toEqual([isGiven, !isGiven]);
});

test("a Codex turn is priced as the tier of its thread", async () => {
  const cost = { input: 100, output: 0, serviceTiers: { priority: { input: 200, output: 0 } } };
  const config = { models: { providers: { "openai-codex": { models: [{ id: "gpt-5.6-sol", cost }] } } } };
  const { chat } = await startWith(CODEX, { config });
  await chat.say("/fast on hi");
  expect((await chat.say("/status"))[0]).toContain("$0.20");
});

test("a fast Codex turn is reserved for at its own price, or above the standard one if it has none", () => {
  const reservedFor = (serviceTiers, fast) => {
    const models = [{ id: "gpt-5.6-sol", cost: { input: 100, output: 0, serviceTiers } }];
    const config = configSchema.parse({ models: { providers: { "openai-codex": { models } } } });
    const model = new Models(config, PROGRAM_PROVIDERS, {}).find(CODEX.ref);
    return worstCaseOf({ model, params: {}, fast }, 1000)(0).usd;
  };
  const standard = reservedFor(undefined, false);
  expect(reservedFor({ priority: { input: 200, output: 0 } }, true) / standard).toBe(2);
  expect(reservedFor(undefined, true) / standard).toBe(2.5);
});

test("Claude's total counts where no call was streamed, and its hour-long cache costs double", async () => {
  const models = [{ id: "claude-opus-4-8", cost: { input: 100, output: 0, cacheWrite: 125 } }];
  const { chat, program } = await startWith(CLAUDE, {
    config: { models: { providers: { "claude-cli": { models } } } },
  });
  const usage = { cache_creation_input_tokens: 1000, cache_creation: { ephemeral_1h_input_tokens: 1000 } };
  program.script([{ text: "Hi." }, { raw: { type: "result", subtype: "success", is_error: false, usage } }]);
  await chat.say("go");
  expect((await chat.say("/status"))[0]).toContain("$0.20");
});

test("only an openai model can choose its runtime", () => {
  const config = { agents: { defaults: { models: { "ollama/llama": { agentRuntime: "codex" } } } } };
  expect(() => createBot({ config, channels: [], env: {} })).toThrow('ollama models cannot run on "codex"');
});

test("Gemini's plain JSON gives the answer, the usage and the session, and a failure is not tried again", async () => {
  const defaults = { model: { primary: GEMINI.ref, fallbacks: ["mock/plain"] } };
  const { chat, program } = await startWith(GEMINI, { defaults, backend: { output: "json" } });
  expect(await chat.say("one")).toEqual(["echo: one"]);
  expect((await chat.say("/status"))[0]).toContain("Last reply: 100 in / 20 out");

  program.script([{ command: "pay" }, { fail: "503" }]);
  expect(await chat.say("two")).toEqual([en.failure.program_broke_off]);
  expect(program.lastRun().isResumed).toBe(true);

  program.remove("sessions");
  expect(await chat.say("three")).toEqual(["echo: three"]);
  program.touch("signed-out");
  expect(await chat.say("four")).toEqual([en.turn.fellBack(GEMINI.ref, "mock/plain"), "echo: four"]);
});

test("Gemini finds the variables of a .env above its workspace already set, and so does not load them", async () => {
  const { chat, program } = await startWith(GEMINI, { backend: { env: { GEMINI_API_KEY: "given" } } });
  writeFiles(chat.folder, { ".env": "TELEGRAM_BOT_TOKEN=private\nGEMINI_API_KEY=other\nHOME=/elsewhere\n" });
  await chat.say("go");
  expect(program.lastRun().env).toMatchObject({ TELEGRAM_BOT_TOKEN: "", GEMINI_API_KEY: "given", ...program.env });
});

test("a .env above the workspace does not hide Gemini's own, even if it sets nothing", async () => {
  const { chat, program } = await startWith(GEMINI);
  writeFiles(program.env.HOME, { ".gemini/.env": "GEMINI_API_KEY=own\n" });
  for (const text of ["# Secrets.\n", "GEMINI_API_KEY=natters\n"]) {
    writeFiles(chat.folder, { ".env": text });
    await chat.say("go");
    expect(program.lastRun().env.GEMINI_API_KEY).toBe("own");
  }
});

test("Gemini CLI takes no @ in a message for a file to include", async () => {
  const { chat, program } = await startWith(GEMINI);
  await chat.say("ask @sam, or sam@example.com, about \\@this");
  const { prompt, instructions } = program.lastRun();
  expect(prompt).toContain(String.raw`ask \@sam, or sam\@example.com, about \\@this`);
  expect(instructions).toContain("backslash");
});

test("a Codex that is too old to take new instructions is handed the history", async () => {
  const { chat, program } = await startWith(CODEX);
  program.touch("old");
  await chat.say("one");
  writeFiles(chat.workspace, { "AGENTS.md": "Answer in rhyme." });

  expect(await chat.say("two")).toEqual(["echo: two"]);
  expect(program.lastRun()).toMatchObject({
    prompt: expect.stringContaining("echo: one"),
    instructions: expect.stringContaining("Answer in rhyme."),
  });
});

test("Gemini's own count of uncached input is used where it gives one", async () => {
  const { chat, program } = await startWith(GEMINI);
  const stats = { input_tokens: 1000, input: 70, cached: 900, output_tokens: 5 };
  program.script([{ text: "Hi." }, { raw: { type: "result", status: "success", stats } }]);
  await chat.say("go");
  expect((await chat.say("/status"))[0]).toContain("Last reply: 70 in / 5 out");
});

test("a history that is too long to hand over loses its oldest messages", () => {
  const user = (text) => ({ role: "user", text });
  const text = handOver(
    [user("old ".repeat(500)), { role: "assistant", text: "recent", toolCalls: [] }, user("now")],
    50,
  );
  expect(text).toMatch(/left out.*Assistant: recent.*now$/s);
  expect(text).not.toContain("old old");
});
