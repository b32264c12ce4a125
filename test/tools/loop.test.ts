import { defineTool } from "natter";
import { expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { startBot } from "../support/bot.js";
import { never } from "../support/scratch.js";
import { MEMBER } from "../support/world.js";
import { call, offered, results } from "./support.js";

const tool = (name, run, more) => defineTool({ name, description: "For a test.", input: z.object({}), run, ...more });

test("bad arguments, an unknown tool, a throw and a time-out become results that the model can act on", async () => {
  const tools = [
    tool("throws", () => Promise.reject(new Error("no such order"))),
    tool("hangs", never, { timeoutMs: 20 }),
    tool("object", () => ({ a: 1 })),
    tool("floods", () => "x".repeat(1e6)),
  ];
  const chat = await startBot({ tools });
  const calls = [["read", { path: 7 }], ["read", '{"path": '], ["raed", {}], ...tools.map(({ name }) => [name, ""])];
  chat.model.script.push({ calls: calls.map(([name, input]) => ({ name, input })) });

  expect((await chat.say("go")).at(-1)).toBe("echo: go");
  expect(results(chat)).toEqual([
    expect.stringMatching(/^Bad arguments: .*expected string.*path/s),
    expect.stringMatching(/^Bad arguments: .*JSON/),
    expect.stringContaining('There is no tool "raed". Did you mean "read"?'),
    "Error: no such order",
    expect.stringContaining("Timed out after 0.02 s"),
    '{"a":1}',
    expect.stringMatching(/^x{63900,64000}\n\[Cut short: the result had 1000000 characters.\]$/),
  ]);
});

test("a turn says so when it meets its step limit", async () => {
  const chat = await startBot({ config: { agents: { defaults: { maxSteps: 3 } } } });
  chat.model.respond = () => call("read", { path: "." });
  expect(await chat.say("go")).toEqual([expect.stringContaining("more steps than one reply is allowed")]);
  expect(chat.model.requests).toHaveLength(3);
});

test("a turn says so when it meets its time limit, and a tool that ignores it frees the session", async () => {
  const chat = await startBot({
    config: { agents: { defaults: { timeoutSeconds: 2 } } },
    tools: [tool("hangs", never)],
  });
  chat.model.script.push(call("hangs"));
  expect(await chat.say("go")).toEqual([expect.stringContaining("longer than one reply is allowed")]);
  expect(await chat.say("next")).toEqual([expect.stringMatching(/next$/)]);
});

test("/stop reaches a running tool", async () => {
  let signal;
  const chat = await startBot({ tools: [tool("hangs", (_, context) => ({ signal } = context) && never())] });
  chat.model.script.push(call("hangs"));
  await chat.send("go");
  await expect.poll(() => signal).toBeDefined();

  expect(await chat.say("/stop")).toEqual(["Stopped."]);
  expect(signal.aborted).toBe(true);
  expect(await chat.say("next")).toEqual(["echo: next"]);
});

test("a call that was cut off by the output limit does not run", async () => {
  let runs = 0;
  const chat = await startBot({ tools: [tool("act", () => (runs += 1))] });
  chat.model.script.push({ ...call("act"), finish: "length" });
  expect(await chat.say("go")).toEqual([expect.stringContaining("output limit")]);
  expect(runs).toBe(0);
});

test("a sender is offered, and can run, only their own tools", async () => {
  const chat = await startBot({
    tools: [tool("admin", () => "done", { ownerOnly: true }), tool("denied", () => "done")],
    config: { tools: { deny: ["denied"] } },
  });

  await chat.say("go");
  expect(offered(chat)).toContain("admin");
  expect(offered(chat)).not.toContain("denied");

  chat.model.script.push(call("admin"));
  await chat.say("go", { from: MEMBER });
  expect(offered(chat)).not.toContain("admin");
  expect(results(chat)).toEqual([expect.stringContaining('There is no tool "admin"')]);
});

test("a tool that cannot be described to a model is refused by name, before the bot starts", async () => {
  const tools = [tool("remind", () => "", { input: z.object({ when: z.coerce.date() }) })];
  await expect(startBot({ tools })).rejects.toThrow(/the tool "remind" cannot be described/);
  const old = [tool("remind", () => "", { input: z3.object({}) })];
  await expect(startBot({ tools: old })).rejects.toThrow("must be a schema of Zod 4");
});

test("the model is shown a description that only the program's own copy of Zod knows", async () => {
  // As in Zod 4.0, whose registry of descriptions is not shared between copies.
  const city = Object.defineProperty(z.string(), "description", { value: "In English" });
  const bot = await startBot({ tools: [tool("weather", () => "", { input: z.object({ city }) })] });
  await bot.say("hello");
  expect(JSON.stringify(bot.model.requests[0].body.tools)).toContain('"description":"In English"');
});
