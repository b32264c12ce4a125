import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { definePlugin, defineTool } from "natter";
import { assertCacheable, scriptedModel, testBot } from "natter/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { never, scratchFolder } from "../support/scratch.js";

const orderStatus = defineTool({
  name: "order_status",
  description: "Find where an order is now.",
  input: z.object({ orderId: z.string() }),
  summarize: ({ orderId }) => `look up order ${orderId}`,
  run: () => "Ships today.",
});

const agreeable = () => scriptedModel(() => ({ text: "Yes." }));

test("shows what a person would see of a tool call", async () => {
  const model = scriptedModel([{ call: "order_status", input: { orderId: "A7" } }, { text: "It ships today." }]);
  await using chat = await testBot({ model, tools: [orderStatus] });

  expect(await chat.say("/v on")).toEqual(["Verbose logging enabled."]);
  expect(await chat.say("Where is A7?")).toEqual(["🔧 Order status: look up order A7", "It ships today."]);
});

test("tells senders and groups apart, under the access rules it is given", async () => {
  const model = agreeable();
  await using chat = await testBot({
    model,
    access: { dmPolicy: "allowlist", allowFrom: ["ann"], groups: { team: {} } },
  });

  await chat.say("my secret");
  expect(await chat.say("Hi", { from: "ann" })).toEqual(["Yes."]);
  expect(JSON.stringify(model.requests.at(-1))).not.toContain("my secret");
  expect(await chat.say("Hi", { from: "eve" })).toEqual([]);
  expect(await chat.say("Hi", { from: "ann", group: "team", addressed: false })).toEqual([]);
  expect(await chat.say("Hi", { from: "ann", group: "team" })).toEqual(["Yes."]);
  expect(chat.sent.map(({ to }) => to)).toEqual(["owner", "ann", "team"]);
});

test("comes to rest at an approval, whose buttons say what to answer", async () => {
  const model = scriptedModel([{ call: "order_status", input: { orderId: "A7" } }, { text: "Done." }]);
  await using chat = await testBot({ model, tools: [{ ...orderStatus, needsApproval: () => true }] });

  await chat.say("Go");
  expect(model.requests).toHaveLength(1);
  expect(await chat.say(chat.sent.at(-1).buttons[0].command)).toContain("Done.");
});

test("a restart keeps settings, and resumes the turn that it broke off", async () => {
  const model = scriptedModel([{ after: never() }, { text: "Resumed." }]);
  await using chat = await testBot({ model });
  await chat.say("/think high");
  await chat.send("Well?");
  await expect.poll(() => model.requests.length).toBe(1);

  await chat.restart();
  await chat.settle();
  expect(chat.sent.at(-1).text).toBe("Resumed.");
  expect(model.requests.at(-1).thinking).toBe("high");
});

test("the clock runs each heartbeat at its hour, and is put back afterwards", async () => {
  const model = scriptedModel(() => ({ text: `Beat at ${new Date().toISOString().slice(11, 16)}.` }));
  const config = { agents: { defaults: { heartbeat: { cron: "0 9,17 * * *" } } } };
  const RealDate = Date;
  await using chat = await testBot({ model, config, now: "2040-03-04T08:00Z" });

  expect(await chat.advance("59m")).toEqual([]);
  expect(await chat.advance("1d")).toEqual(["Beat at 09:00.", "Beat at 17:00."]);
  await expect(testBot({ model, now: "2041-01-01" })).rejects.toThrow("Another test bot has moved the clock");
  await chat.stop();
  expect(Date).toBe(RealDate);
});

test("a job that fell due while the bot was down runs after the restart", async () => {
  const job = { action: "add", prompt: "Remind me of tea", at: "2040-03-04T09:00" };
  const model = scriptedModel([{ call: "schedule", input: job }, { text: "Set." }, { text: "Tea!" }]);
  await using chat = await testBot({ model, now: "2040-03-04T08:00Z" });
  await chat.say("Remind me in an hour");
  expect(await chat.advance("30m")).toEqual([]);

  await chat.restart({ downFor: "1h" });
  await chat.settle();
  expect(chat.sent.at(-1).text).toBe("Tea!");
});

test("says when the script has run out, and when the bot never comes to rest", async () => {
  await using chat = await testBot({ model: scriptedModel([]) });
  await expect(chat.say("Surprise")).rejects.toThrow(/no step left for: .*Surprise/s);

  await using stuck = await testBot({ model: scriptedModel([{ after: never() }]), timeoutMs: 2000 });
  await expect(stuck.say("Well?")).rejects.toThrow("still busy");
});

test("leaves a real bot's Redis and workspace alone, and deletes its own data", async () => {
  const workspace = join(scratchFolder(), "real");
  const config = { queue: { redisUrl: "redis://127.0.0.1:1" }, agents: { list: [{ id: "main", workspace }] } };
  const chat = await testBot({ model: agreeable(), config, files: { "notes/a.md": "A" } });

  expect(existsSync(join(chat.workspace, "notes/a.md"))).toBe(true);
  await chat.stop();
  expect([existsSync(workspace), existsSync(chat.workspace)]).toEqual([false, false]);
  await expect(chat.say("Hi")).rejects.toThrow("stopped");
});

test("a prompt stays cacheable through context from a hook, a new day and a restart, but not an edited file", async () => {
  const clock = definePlugin({
    name: "Clock",
    setup: (api) => api.beforeTurn((turn) => turn.addContext(`${Date.now()}`)),
  });
  const model = agreeable();
  await using chat = await testBot({ model, plugins: [clock], files: { "AGENTS.md": "Be brief." } });
  await chat.say("One");
  expect(() => assertCacheable(model.requests)).toThrow("two requests");

  await chat.restart({ downFor: "1d" });
  await chat.say("Two");
  assertCacheable(model.requests);

  writeFileSync(join(chat.workspace, "AGENTS.md"), "Be thorough.");
  await chat.restart();
  await chat.say("Three");
  expect(() => assertCacheable(model.requests)).toThrow(/Request 3 .* the system prompt: .*brief.* became .*thorough/s);
});

test("an outage ends after four tries, and is not waited out", async () => {
  const model = scriptedModel(() => ({ fail: "unavailable" }));
  await using chat = await testBot({ model });
  expect(await chat.say("Hi")).toEqual([expect.stringContaining("having trouble")]);
  expect(model.requests).toHaveLength(4);
});
