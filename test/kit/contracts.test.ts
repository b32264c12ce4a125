import { defineChannel, defineProvider, renderPlainText } from "natter/plugin-sdk";
import { telegram } from "natter/telegram";
import { channelContract, FakeModel, FakeTelegram, providerContract, StrictProvider } from "natter/testing";
import { describe, expect, test } from "vitest";
import { vendorsAt } from "../support/vendors.js";

const runCase = (cases, words) => cases.find(({ name }) => name.includes(words)).run();

describe("Telegram", () => {
  const cases = channelContract(async () => {
    const fake = await FakeTelegram.start();
    return {
      channel: telegram({ botToken: fake.token, apiRoot: fake.url }),
      say: (person, text) => fake.say(person, text),
      shown: (person) => fake.chat(person).map(({ text }) => text),
      shownFiles: (person) => fake.chat(person).flatMap(({ files = [] }) => files),
      sendFile: (person, { name, mediaType, bytes }) =>
        fake.say(person, undefined, { document: { ...fake.upload(bytes), file_name: name, mime_type: mediaType } }),
      failNextSend: () => fake.failures.push({ status: 502 }),
      close: () => fake.close(),
    };
  });
  for (const { name, run } of cases) test(name, run);
});

describe("Anthropic", () => {
  const cases = providerContract(async () => {
    const server = await StrictProvider.start();
    return { server, model: "anthropic/claude-sonnet-4-5", config: vendorsAt(server.url) };
  });
  for (const { name, run } of cases) test(name, run);
});

describe("a provider that is only data", () => {
  const cases = providerContract(async () => {
    const server = await FakeModel.start();
    return { server, model: "acme/one", providers: [defineProvider({ id: "acme", baseUrl: server.url })] };
  });
  for (const { name, run } of cases) test(name, run);
});

test("the contract fails a channel that swallows a failed send", async () => {
  let receive;
  const channel = defineChannel({
    id: "lossy",
    format: { maxLength: 100, render: renderPlainText },
    start: (context) => void (receive = context.receive),
    send: () => undefined,
  });
  const say = (_, text) => receive({ id: text, text, conversation: { id: "a", kind: "direct" }, sender: { id: "a" } });
  const cases = channelContract(() => ({ channel, say, shown: () => [], failNextSend() {} }), { timeoutMs: 2000 });

  await expect(runCase(cases, "failed send")).rejects.toThrow('should see ["echo: again"], but sees []');
});

test("the contract passes a channel that knows nothing of files, and fails one that says it takes them and does not", async () => {
  const casesFor = (files) => {
    const shown = [];
    let receive;
    const channel = defineChannel({
      id: "plain",
      files,
      format: { maxLength: 100, render: renderPlainText },
      start: (context) => void (receive = context.receive),
      send: ({ text }) => void shown.push(text),
    });
    const say = (_, text) =>
      receive({ id: text, text, conversation: { id: "a", kind: "direct" }, sender: { id: "a" } });
    return channelContract(() => ({ channel, say, shown: () => shown, shownFiles: () => [], failNextSend() {} }));
  };

  await runCase(casesFor(undefined), "sends files");
  await expect(runCase(casesFor({ maxBytes: 1000 }), "sends files")).rejects.toThrow("deep-equal");
});

test("the contract fails a provider that reports no usage", async () => {
  const call = async () => ({ text: "Yes.", reasoning: "", toolCalls: [], ending: "complete" });
  const server = { script: [], requests: [], close() {} };
  const cases = providerContract(() => ({ server, model: "mute/one", providers: [{ id: "mute", call }] }));

  await expect(runCase(cases, "token counts")).rejects.toThrow("did not match");
});
