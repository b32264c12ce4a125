import { configurablePlugin, definePlugin } from "natter/plugin-sdk";
import { scriptedModel, testBot } from "natter/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { latch } from "../support/scratch.js";

const after = (hook, more) => definePlugin({ name: "Audit", setup: (api) => api.afterTurn(hook), ...more });

test("after each turn a plugin learns who asked, what came of it and what it cost", async () => {
  const ends = [];
  const model = scriptedModel([
    { call: "session_status" },
    { text: "Fine." },
    { fail: "no_credit" },
    { text: "HEARTBEAT_OK" },
  ]);
  const config = { agents: { defaults: { heartbeat: { every: "1h" } } } };
  await using chat = await testBot({ model, config, plugins: [after((end) => ends.push(end))] });

  await chat.say("How are you?", { from: "ann" });
  await chat.say("/status");
  await chat.say("And now?");
  await chat.advance("1h");

  expect(ends).toMatchObject([
    { person: "test:ann", cause: "chat", answer: "Fine.", tools: ["session_status"], spend: { nanoUsd: 900_000 } },
    { person: "test:owner", answer: undefined, failure: "no_credit" },
    { cause: "heartbeat", answer: "HEARTBEAT_OK" },
  ]);
});

test("a hook that is slow or throws costs no reply, and its secret stays out of the log", async () => {
  const released = latch();
  const fail = async () => {
    await released;
    throw new Error("the key hunter2-hunter2 was refused");
  };
  const model = scriptedModel(() => ({ text: "Yes." }));
  await using chat = await testBot({ model, plugins: [after(fail, { secrets: ["hunter2-hunter2"] })] });

  expect(await chat.say("One")).toEqual(["Yes."]);
  released.open();
  expect(await chat.say("Two")).toEqual(["Yes."]);
  expect(JSON.stringify(chat.logs)).toContain("running the plugin Audit");
  expect(JSON.stringify(chat.logs)).not.toContain("hunter2");
});

test("a plugin's settings are checked in code too", () => {
  const plugin = configurablePlugin(z.strictObject({ limit: z.number() }), () => after(() => {}));
  expect(() => plugin({ limt: 1 })).toThrow('settings.limt: unknown key. Did you mean "limit"?');
});
