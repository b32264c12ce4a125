import { describe, expect, test, vi } from "vitest";
import { startBot } from "../support/bot.js";
import { skipAhead } from "../support/clocks.js";
import { never } from "../support/scratch.js";
import { API_KEY } from "../support/world.js";

const now = { "retry-after": "0" };
const withProvider = (settings) => ({ models: { providers: { mock: settings } } });

test("retries a 429, a 5xx and a cut stream, and shows only the answer that completed", async () => {
  const chat = await startBot();
  chat.model.script.push(
    { text: "half an ans", cut: true },
    { error: { status: 429, headers: now } },
    { error: { status: 529, headers: now } },
    { text: "Whole." },
  );
  await chat.say("/usage tokens");
  expect(await chat.say("hi")).toEqual(["Whole.\n\nUsage: at least 1.2k in / 340 out"]);
});

test("retries a stream that goes silent", async () => {
  const chat = await startBot({ config: withProvider({ timeoutSeconds: 1 }) });
  chat.model.script.push({ text: ["so far", never()] });
  expect((await chat.say("hi")).at(-1)).toBe("echo: hi");
  expect(chat.model.requests[0].wasAborted).toBe(true);
});

test.each([
  [{ error: { status: 401, message: `Bad key ${API_KEY}` } }, "refused my API key", 1],
  [{ error: { status: 402 } }, "run out of credit", 1],
  [{ error: { status: 429, code: "insufficient_quota" } }, "run out of credit", 1],
  [{ error: { status: 429, headers: { "retry-after": "3600" } } }, "limiting my requests", 1],
  [{ error: { status: 403, message: "Your input was flagged" } }, "rejected that request", 1],
  [{ error: { status: 404 } }, "does not know this model", 1],
  [{ error: { status: 400 } }, "rejected that request", 1],
  [{ error: { status: 400, code: "context_length_exceeded" } }, "more than the model can read", 1],
  [{ error: { status: 429, message: "Request too large for smart", headers: now } }, "more than the model can read", 1],
  [{ finish: "content_filter" }, "declined", 1],
  [{ text: " \n" }, "empty answer", 1],
  [{ text: "[[reply_to_current]]" }, "empty answer", 1],
  [{ reasoning: "on and on", finish: "length" }, "output limit", 1],
])("%j gives one plain sentence, and the session goes on", async (answer, sentence, attempts) => {
  const chat = await startBot();
  chat.model.script.push(...Array(attempts).fill(answer));

  expect(await chat.say("hi")).toEqual([expect.stringContaining(sentence)]);
  expect(chat.model.requests).toHaveLength(attempts);
  expect(await chat.say("again")).toEqual([expect.stringMatching(/^echo: (hi\n\n)?again$/)]);
  expect(JSON.stringify([chat.logs, chat.shown()])).not.toContain(API_KEY);
  expect(chat.shown().join()).not.toContain("scripted failure");
});

test.each([
  [500, "having trouble"],
  [429, "limiting my requests"],
])("a minute of %i gives one plain sentence, and the session goes on", async (status, sentence) => {
  const chat = await startBot();
  const { respond } = chat.model;
  chat.model.respond = () => {
    if (chat.model.requests.length === 5) skipAhead(60_000);
    return { error: { status, headers: now } };
  };

  expect((await chat.say("hi")).at(-1)).toContain(sentence);
  expect(chat.model.requests).toHaveLength(5);
  chat.model.respond = respond;
  expect(await chat.say("again")).toEqual(["echo: hi\n\nagain"]);
});

test("an unreachable model gives one sentence and one log line, and the message stays in the history", async () => {
  // A port that is merely free could be taken by another test's server.
  const baseUrl = "http://127.0.0.1:4/v1";
  const chat = await startBot({ config: withProvider({ baseUrl }) });

  const receipt = await chat.send("remember milk");
  await expect.poll(() => chat.shown()).toEqual(["The model is not answering. I am still trying."]);
  skipAhead(60_000);
  await receipt.settled();
  expect(chat.shown().at(-1)).toBe("I cannot reach the model. Please try again in a moment.");
  expect(chat.logs.filter(({ level }) => level !== "info").map(({ msg }) => msg)).toEqual([
    expect.stringMatching(`mock/smart failed: cannot reach ${baseUrl} .*ECONNREFUSED`),
  ]);

  await chat.restart(withProvider({ baseUrl: chat.model.url }));
  expect(await chat.say("well?")).toEqual(["echo: remember milk\n\nwell?"]);
});

test("a message that the provider rejects is kept from later requests", async () => {
  const chat = await startBot();
  chat.model.respond = ({ body }) =>
    JSON.stringify(body).includes("poison") ? { error: { status: 400 } } : { text: "Fine." };
  chat.model.script.push({ error: { status: 400, message: "bad input: poison" } });
  await chat.say("poison");
  expect(JSON.stringify(chat.logs)).not.toContain("poison");
  expect(await chat.say("hello")).toEqual(["Fine."]);
});

test("says that it is still trying when the wait is long", async () => {
  const chat = await startBot();
  chat.model.script.push({ error: { status: 429, headers: { "retry-after": "30" } } });
  await chat.send("hi");
  await expect.poll(() => chat.shown()).toEqual(["The model is not answering. I am still trying."]);
  await chat.say("/stop");
});

test("tries the next key, then the next model with its own profile", async () => {
  const chat = await startBot({
    config: {
      auth: { profiles: { spare: { provider: "mock", key: "the-spare-key" } } },
      agents: { defaults: { model: { primary: "mock/smart", fallbacks: ["mock/plain"] } } },
    },
  });
  chat.model.script.push(
    { error: { status: 401 } },
    { error: { status: 402 } },
    { calls: [{ name: "read", input: { path: "." } }] },
  );

  expect(await chat.say("hi")).toEqual(["mock/smart is not available, so I am using mock/plain.", "echo: hi"]);
  expect(
    chat.model.requests.map(({ headers, body }) => [headers.authorization, body.model, body.reasoning_effort]),
  ).toEqual([
    [`Bearer ${API_KEY}`, "smart", "medium"],
    ["Bearer the-spare-key", "smart", "medium"],
    [`Bearer ${API_KEY}`, "plain", undefined],
    [`Bearer ${API_KEY}`, "plain", undefined],
  ]);
});

describe("with a spare key", () => {
  const config = { auth: { profiles: { spare: { provider: "mock", key: "the-spare-key" } } } };
  const limited = (seconds) => ({ error: { status: 429, headers: { "retry-after": String(seconds) } } });
  const revoked = { error: { status: 401, message: "Bad key the-spare-key" } };
  const keysUsed = ({ model }) =>
    model.requests.map(({ headers }) => (headers.authorization.endsWith(API_KEY) ? "first" : "spare")).join(" ");

  test.each([
    [[limited(0), revoked], "first spare first", "echo: hi"],
    [[revoked, limited(0)], "first spare spare", "echo: hi"],
    [[limited(0), limited(50)], "first spare first", "echo: hi"],
    [[limited(50), limited(0)], "first spare spare", "echo: hi"],
    [[limited(3600), revoked], "first spare", "limiting my requests"],
    [[limited(0), revoked, limited(0), limited(0), limited(0)], "first spare first first first first", "echo: hi"],
    [[limited(0), revoked, { error: { status: 402 } }], "first spare first", "run out of credit"],
    [[revoked, revoked], "first spare", "refused my API key"],
  ])("%j goes through %s", async (script, keys, sentence) => {
    const chat = await startBot({ config });
    chat.model.script.push(...script);

    expect(await chat.say("hi")).toEqual([expect.stringContaining(sentence)]);
    expect(keysUsed(chat)).toBe(keys);
    expect(JSON.stringify(chat.logs).includes("was passed over")).toBe(script.includes(revoked));
    expect(JSON.stringify(chat.logs)).not.toContain("the-spare-key");
  });
});

test("sends a vendor nothing from another's environment variables", async () => {
  vi.stubEnv("OPENAI_API_KEY", "stray")
    .stubEnv("OPENAI_ORG_ID", "stray")
    .stubEnv("OPENAI_CUSTOM_HEADERS", "X-A: stray");
  const chat = await startBot({ config: withProvider({ apiKey: undefined }) });
  await chat.say("hi");
  vi.unstubAllEnvs();

  expect(JSON.stringify(chat.lastRequest().headers)).not.toMatch(/stray|authorization/);
});
