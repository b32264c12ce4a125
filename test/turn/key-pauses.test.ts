import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { createBot, renderPlainText } from "natter";
import { expect, onTestFinished, test, vi } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { KeyPauses } from "../../src/chat/key-pauses.js";
import { ModelFailure } from "../../src/core/provider/failure.js";
import { localBroadcast } from "../../src/storage/local-broadcast.js";
import { startBot } from "../support/bot.js";
import { freePort } from "../support/redis.js";
import { API_KEY, BACKENDS, createWorld, MEMBER } from "../support/world.js";

const CROWD = 40;
const limited = (seconds) => ({ error: { status: 429, headers: { "retry-after": String(seconds) } } });

/** A bot that anyone may write to. On Redis it has two workers, each with room for half of the crowd. */
async function startOpenBot(backend) {
  const { config, stateDir, model } = await createWorld({ backend });
  const { channels: _, ...rest } = config;
  rest.agents.defaults.maxConcurrent = backend === "redis" ? CROWD / 2 : CROWD;
  const sent = [];
  let receive;
  for (let i = backend === "redis" ? 2 : 1; i > 0; i -= 1) {
    const channel = {
      id: "desk",
      settings: { dmPolicy: "open", allowFrom: ["*"], pacing: false },
      format: { maxLength: 4000, render: renderPlainText },
      start: (context) => void (receive = context.receive),
      send: ({ text }) => void sent.push(text),
    };
    const bot = createBot({ config: rest, channels: [channel], stateDir, env: {}, logTo: { write() {} } });
    onTestFinished(() => bot.stop());
    await bot.start();
  }
  const send = (id) =>
    receive({ id, conversation: { id, kind: "direct" }, sender: { id }, addressed: true, text: "hi" });
  return { model, send, answers: () => sent.filter((text) => text !== en.turn.retrying) };
}

test.each(BACKENDS.flatMap((backend) => [429, 503].map((status) => [backend, status])))(
  "on %s, a crowd waits out an outage of %i with a few requests, and all are answered",
  async (backend, status) => {
    const { model, send, answers } = await startOpenBot(backend);
    const { respond } = model;
    // Calls that each retried alone would have used up their attempts by then.
    let endsAtMs;
    let refused = 0;
    model.respond = (request) => {
      endsAtMs ??= performance.now() + 5000;
      if (performance.now() > endsAtMs) return respond(request);
      refused += 1;
      return { error: { status } };
    };

    await Promise.all(Array.from({ length: CROWD }, (_, i) => send(`person-${i}`)));
    await expect.poll(answers).toHaveLength(CROWD);
    expect(new Set(answers())).toEqual(new Set(["echo: hi"]));
    expect(refused).toBeLessThan(2 * CROWD);
  },
);

test("while a key is paused, other calls go straight to the spare", async () => {
  const chat = await startBot({
    config: { auth: { profiles: { spare: { provider: "mock", key: "the-spare-key" } } } },
  });
  chat.model.script.push(limited(50));
  await chat.say("one");
  expect(await chat.say("two", { from: MEMBER })).toEqual(["echo: two"]);
  expect(chat.model.requests.map(({ headers }) => headers.authorization.endsWith(API_KEY))).toEqual([
    true,
    false,
    false,
  ]);
});

test("one model's limit does not hold up its fallback on the same key", async () => {
  const model = { primary: "mock/smart", fallbacks: ["mock/plain"] };
  const chat = await startBot({ config: { agents: { defaults: { model } } } });
  chat.model.respond = ({ body }) => (body.model === "smart" ? limited(0) : { text: "Plain." });
  const answers = await Promise.all([chat.say("one"), chat.say("two", { from: MEMBER })]);
  expect(answers.map((shown) => shown.at(-1))).toEqual(["Plain.", "Plain."]);
});

test("a broken fallback does not cost the answer in a short outage, and the turn stays with the first model", async () => {
  const model = { primary: "mock/smart", fallbacks: ["mock/plain"] };
  const chat = await startBot({ config: { agents: { defaults: { model } } } });
  const down = Array(4).fill({ error: { status: 503, headers: { "retry-after": "0" } } });
  const read = { calls: [{ name: "read", input: { path: "." } }] };
  chat.model.script.push(...down, { error: { status: 404 } }, down[0], read);

  expect((await chat.say("hi")).slice(-2)).toEqual([en.turn.fellBack("mock/plain", "mock/smart"), "echo: hi"]);
  expect(chat.model.requests.slice(4).map(({ body }) => body.model)).toEqual(["plain", "smart", "smart", "smart"]);
});

test("a server that refuses connections for a while costs no answer", async () => {
  const port = await freePort();
  const chat = await startBot({
    config: { models: { providers: { mock: { baseUrl: `http://127.0.0.1:${port}/v1` } } } },
  });
  const turn = await chat.send("hi");
  // By this notice, more than the usual four attempts have failed.
  await expect.poll(() => chat.shown()).toEqual([en.turn.retrying]);

  const relay = createServer((socket) => {
    pipeline(socket, connect(Number(new URL(chat.model.url).port), "127.0.0.1"), socket, () => {});
  });
  onTestFinished(() => void relay.close());
  await once(relay.listen(port, "127.0.0.1"), "listening");
  await turn.settled();
  expect(chat.shown()).toEqual([en.turn.retrying, "echo: hi"]);
});

function twoWorkers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const broadcast = localBroadcast();
  const [here, there] = [new KeyPauses(broadcast), new KeyPauses(broadcast)];
  const gone = [];
  const line = (count) => {
    for (let i = 0; i < count; i += 1) there.waitForTurn("key", new AbortController().signal).then(() => gone.push(i));
  };
  return { here, gone, line };
}

test("another worker keeps the pause, and its calls come back gradually and in order", async () => {
  const { here, gone, line } = twoWorkers();
  here.noteOutage("key", new ModelFailure("rate_limited", "", { retryAfterMs: 5000 }));
  line(300);

  const counts = [];
  for (const stepMs of [4999, 1, 1000, 1000, 5000]) {
    await vi.advanceTimersByTimeAsync(stepMs);
    counts.push(gone.length);
  }
  expect(counts).toEqual([0, 1, 7, 23, 300]);
  expect(gone).toEqual(gone.toSorted((a, b) => a - b));
});

test("a 5xx now and then, among answers, holds up nobody", async () => {
  const { here, gone, line } = twoWorkers();
  for (let i = 0; i < 10; i += 1) {
    here.noteOutage("key", new ModelFailure("unavailable", ""));
    here.noteServed("key");
  }
  line(100);
  await vi.advanceTimersByTimeAsync(0);
  expect(gone).toHaveLength(100);
});
