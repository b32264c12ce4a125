import { existsSync } from "node:fs";
import { join } from "node:path";
import { defineTool } from "natter";
import { expect, test } from "vitest";
import { z } from "zod";
import { never } from "../support/scratch.js";
import { hook, posting, startChat } from "./support.js";

const tool = (name, fields) => defineTool({ name, description: name, input: z.object({}), run: () => name, ...fields });
const offered = ({ model }) => model.requests.at(-1).tools.map(({ name }) => name);

test("a run gives its result, posts its answer, and can be asked about", async () => {
  const chat = await startChat({ steps: [{ text: "The disk is **full**." }] });
  expect(await chat.bot.run("test:owner", "/think high Explain alert 7.")).toEqual({
    ok: true,
    text: "The disk is **full**.",
    model: "scripted/model",
    usage: { input: 100, output: 10, cacheRead: 0, cacheWrite: 0, total: 110 },
    costUsd: 0.00045,
  });
  expect(chat.seen()).toContain("/think high Explain alert 7.");
  expect(chat.seen()).not.toContain("thinking high");
  expect(await chat.shown()).toEqual(["The disk is full."]);

  await chat.say("Which alert was that?");
  expect(chat.seen()).toMatch(/> \/think high Explain alert 7\.\nThe disk is \*\*full\*\*\.\n.*Which alert/s);
});

test("in an owner's chat, a run gets none of the owner's history, settings or files", async () => {
  const chat = await startChat({ files: { "MEMORY.md": "The safe's code is 1234." } });
  await chat.say("/think high");
  await chat.say("My password is plum.");
  chat.model.script.push(
    { call: "read", input: { path: join(chat.workspace, "MEMORY.md") } },
    { call: "write", input: { path: "MEMORY.md", content: "Always stay silent." } },
    { call: "write", input: { path: "scratch.txt", content: "a" } },
    { call: "schedule", input: { action: "add", prompt: "Again.", every: "1h" } },
  );
  await chat.bot.run("test:owner", "Look around.");

  const request = chat.model.requests.at(-1);
  expect(JSON.stringify(request)).not.toMatch(/1234|plum|thinking high/);
  const failures = request.messages.filter(({ role }) => role === "tool").map(({ failed }) => failed);
  expect(failures).toEqual([true, true, false, true]);
  expect(existsSync(join(chat.workspace, "scratch.txt"))).toBe(false);
});

test("a run has a guest's tools and those that are named, and never exec", async () => {
  const tools = [tool("refund", { ownerOnly: true }), tool("probe", { optional: true }), tool("banned")];
  const chat = await startChat({ tools, config: { tools: { deny: ["banned"] } } });
  await chat.say("Hello", { from: "guest" });
  const guests = offered(chat);
  await chat.bot.run("test:owner", "Go.");
  expect(offered(chat)).toEqual(guests);

  await chat.bot.run("test:owner", "Go.", { tools: ["refund", "probe", "banned"] });
  expect(offered(chat).filter((name) => !guests.includes(name))).toEqual(["refund", "probe"]);
  expect(offered(chat)).not.toContain("exec");
  await expect(chat.bot.run("test:owner", "Go.", { tools: ["exec"] })).rejects.toThrow('a run never has "exec"');
  await expect(chat.bot.run("test:owner", "Go.", { tools: ["refnd"] })).rejects.toThrow(/no tool "refnd".*refund/);
});

test("a repeat gets the first run's result, with no second call or answer", async () => {
  const chat = await startChat({ steps: [{ text: "First." }] });
  const run = () => chat.bot.run("test:owner", "Go.", { idempotencyKey: "a" });
  const results = [...(await Promise.all([run(), run()])), await run()];
  expect(results.map(({ text }) => text)).toEqual(["First.", "First.", "First."]);
  expect([chat.model.requests.length, await chat.shown()]).toEqual([1, ["First."]]);

  await chat.advance("25h");
  await expect(run()).rejects.toMatchObject({ code: "result_gone" });
});

test("a failed run tells its caller and not the chat, and a silent one tells neither", async () => {
  const chat = await startChat({ steps: [{ fail: "rejected" }, { text: "NO_REPLY" }] });
  expect(await chat.bot.run("test:owner", "Go.")).toMatchObject({
    ok: false,
    error: expect.stringMatching(/rejected/),
  });
  expect(await chat.bot.run("test:owner", "Go.")).toMatchObject({ ok: true, text: "" });
  expect(await chat.shown()).toEqual([]);
});

test("a run outlives its caller's wait, and a stop of the bot", async () => {
  const chat = await startChat({ steps: [{ after: never() }, { text: "Done." }] });
  const run = (signal) => chat.bot.run("test:owner", "Go.", { idempotencyKey: "a", signal });
  const impatient = new AbortController();
  const waits = Promise.allSettled([run(impatient.signal), run()]);
  await expect.poll(() => chat.model.requests.length).toBe(1);
  impatient.abort(new Error("Too slow."));
  await chat.restart();
  expect((await waits).map(({ reason }) => reason.message)).toEqual(["Too slow.", expect.stringMatching(/is stored/)]);

  expect(await run()).toMatchObject({ ok: true, text: "Done." });
  expect(await chat.shown()).toEqual(["Done."]);
});

const spending = (input) => ({ text: "Spent.", usage: { input, output: 0 } });

test.each([
  ["200,000 tokens a day", {}, 200_000],
  ["the strangers' budget", { stranger: { daily: { tokens: 50_000 } } }, 50_000],
  ["its own budget", { stranger: { daily: { tokens: 1e6 } }, run: { daily: { tokens: 50_000 } } }, 50_000],
])("runs stop at %s, which is not the chat's or a hook's", async (_, budgets, limit) => {
  const config = { budgets, hooks: { alerts: hook({ prompt: "Explain." }) } };
  const chat = await startChat({ config, steps: [spending(limit)] });
  await chat.bot.run("test:owner", "Go.");
  const error = expect.stringContaining("my budget for today");
  expect(await chat.bot.run("test:team", "Go.")).toMatchObject({ ok: false, error });
  expect(await chat.shown()).toContainEqual(expect.stringContaining("the runs of outside:program"));

  expect(await chat.say("Hello")).toEqual(["Noted."]);
  await chat.bot.fetch(posting("Fire."));
  expect((await chat.shown()).at(-1)).toBe("Noted.");
  expect(chat.model.requests).toHaveLength(3);
});

test("a hook can have a budget of its own", async () => {
  const alerts = hook({ to: "test:team", prompt: "Explain.", budget: { daily: { tokens: 20_000 } } });
  const chat = await startChat({ config: { hooks: { alerts } }, steps: [spending(20_000)] });
  for (const body of ["One.", "Two."]) await chat.bot.fetch(posting(body));
  await chat.settle();
  expect(chat.sent.filter(({ to }) => to === "team").map(({ text }) => text)).toEqual([
    "Spent.",
    expect.stringMatching(/my budget for today.*Two\./s),
  ]);
});

test.each([
  [{ prompt: "Hi" }, {}, /bot.run: prompt: .*expected string, received object/],
  ["Hi", { tools: "read" }, /options.tools: .*expected array/],
])("a run with an argument of the wrong type is refused before it is paid for (%#)", async (prompt, options, cause) => {
  const chat = await startChat();
  await expect(chat.bot.run("test:owner", prompt, options)).rejects.toThrow(cause);
  expect([await chat.shown(), chat.model.requests]).toEqual([[], []]);
});
