import { expect, onTestFinished, test } from "vitest";
import { assembleBot, setUpBot } from "../../src/app/bot.js";
import { toAccount } from "../../src/core/channel/account.js";
import { readWhereabouts } from "../../src/server/gateway-files.js";
import { scriptedModel } from "../../src/testing/scripted-model.js";
import { testChannel } from "../../src/testing/test-channel.js";
import { join } from "../gateway/support.js";
import { latch, scratchFolder } from "../support/scratch.js";

const config = (usageTemplate) => ({
  gateway: { port: 0 },
  models: { pricing: { enabled: false } },
  messages: { usageTemplate },
  commands: { ownerAllowFrom: ["test:owner"] },
});

/** A bot whose snapshot the test can replace. After `retireFirst`, reading the first one's configuration throws. */
async function startReplaceable() {
  const model = scriptedModel(() => ({ text: "Hello." }));
  const { channel, sent, deliver } = testChannel({ dmPolicy: "allowlist", allowFrom: ["ann"] });
  const logs = [];
  const options = {
    channels: [channel],
    model: model.ref,
    providers: [model.provider],
    config: config("old footer"),
    gateway: true,
    stateDir: scratchFolder(),
    env: {},
    logTo: { write: (line) => logs.push(JSON.parse(line)) },
  };
  const setup = setUpBot(options);
  const first = Proxy.revocable(setup.config, {});
  let snapshot;
  const bot = assembleBot(setup, options, (services) => {
    snapshot = { ...services.snapshot(), config: first.proxy };
    services.snapshot = () => snapshot;
  });
  onTestFinished(() => bot.stop());
  await bot.start();

  return {
    model,
    deliver,
    stateDir: options.stateDir,
    sentTo: (chat) => sent.filter(({ to }) => to === chat).map(({ text }) => text),
    errors: () => logs.filter(({ level }) => level === "error"),
    retireFirst: first.revoke,
    replace({ allowFrom = ["ann"] } = {}) {
      const { config: next, agents, models } = setUpBot({ ...options, config: config("new footer") });
      const account = toAccount({ ...channel, settings: { ...channel.settings, allowFrom } });
      snapshot = { ...snapshot, config: next, agents, models, accounts: [account, ...snapshot.accounts.slice(1)] };
    },
  };
}

test("a running turn keeps the configuration that it began with, and the next one gets the new", async () => {
  const { model, deliver, sentTo, replace } = await startReplaceable();
  await deliver("/usage full", {});
  const answer = latch();
  model.script.push({ text: "First.", after: answer });
  await deliver("one", {});
  await expect.poll(() => model.requests).toHaveLength(1);

  replace();
  await deliver("two", {});
  answer.open();
  await expect
    .poll(() => sentTo("owner").slice(1))
    .toEqual([expect.stringMatching(/^First\.\s+old footer$/), expect.stringMatching(/^Hello\.\s+new footer$/)]);
});

test("a connected channel and a signed-in client keep nothing of a replaced snapshot", async () => {
  const { deliver, sentTo, replace, retireFirst, stateDir, errors } = await startReplaceable();
  const web = await join(readWhereabouts(stateDir));
  await web.follow("main");

  replace({ allowFrom: ["bob"] });
  retireFirst();
  await deliver("Hi", { from: "ann" });
  await deliver("Hi", { from: "bob" });
  await web.send("Hi");

  await expect.poll(() => sentTo("bob")).toEqual(["Hello."]);
  await expect.poll(() => web.messages.at(-1)?.markdown).toBe("Hello.");
  expect(sentTo("ann")).toEqual([]);
  expect(errors()).toEqual([]);
});
