// How long erasing one person takes among 100 and among 100,000, and how much of the store it reads.
// Usage: node bench/erasing.mjs [embedded|redis]

import { createBot } from "natter";
import { GatewayClient } from "natter/client";
import { scriptedModel } from "natter/testing";
import { WebSocket } from "ws";
import { enterPerson, noteChat } from "../dist/src/state/people/people.js";
import { enterInDirectory } from "../dist/src/state/sessions/directory.js";
import { touchSession } from "../dist/src/state/sessions/session.js";
import { appendToTranscript } from "../dist/src/state/sessions/transcript.js";
import { bookCalls, today } from "../dist/src/state/usage/ledger.js";
import { openBackend } from "../dist/src/storage/open.js";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { benchChannel } from "./support/channel.mjs";
import { check, median, round, wallMs } from "./support/measure.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const PEOPLE_PER_COMMIT = 100;
const ERASED = ["a", "b", "c", "d", "e"];
const TURNS = 20;
const TOKEN = "a-token-for-this-benchmark-alone";

const usage = { input: 1200, output: 340, cacheRead: 0, cacheWrite: 0, total: 1540 };
const answer = { type: "assistant", text: "Hello.", reasoning: "", toolCalls: [], model: "demo/offline", usage };

function changesToAdd(id, date) {
  const [person, session] = [`bench:${id}`, `main:bench:default:direct:${id}`];
  return [
    ...touchSession(session, Date.now()),
    ...enterInDirectory(session, { name: `Person ${id}` }, Date.now()),
    ...enterPerson(person, { name: `Person ${id}` }),
    noteChat(person, { session, account: "bench:default", chat: String(id) }),
    appendToTranscript(session, [{ type: "user", text: "Hi.", note: "", person }, answer], Date.now()),
    ...bookCalls([answer], { session, sender: person, agent: "main", cause: "chat", date }),
  ];
}

/** Counts what every store of this one's class returns, the bot's included, while the work runs. */
async function countRead(store, work) {
  const methods = Object.getPrototypeOf(store);
  const originals = { get: methods.get, getMany: methods.getMany, range: methods.range, members: methods.members };
  let count = 0;
  for (const [name, original] of Object.entries(originals)) {
    methods[name] = async function (...args) {
      const result = await original.apply(this, args);
      count += result.length || 1;
      return result;
    };
  }
  await work().finally(() => Object.assign(methods, originals));
  return count;
}

async function measure(backend, size) {
  const stateDir = scratchFolder();
  const { ref: model, provider } = scriptedModel(() => ({ text: "An answer." }));
  const { queue, stop } = await startBackend(backend);
  const { channel, say } = benchChannel({ pacing: false, allowFrom: ERASED }, () => {});
  const config = { queue, logging: { level: "error" }, gateway: { port: 0, auth: { token: TOKEN } } };
  const bot = createBot({
    channels: [channel],
    model,
    providers: [provider],
    config,
    stateDir,
    env: {},
    gateway: true,
  });
  await bot.start();
  const client = new GatewayClient({ url: new URL(bot.link).origin, token: TOKEN, WebSocket });

  const { store, close } = await openBackend({ stateDir, config }, { log: console, exclusive: false });
  const date = today({ store, timeZone: "UTC" });
  for (let from = 0; from < size; from += PEOPLE_PER_COMMIT) {
    const people = Array.from({ length: PEOPLE_PER_COMMIT }, (_, i) => changesToAdd(from + i, date));
    await store.commit({ changes: people.flat() });
  }

  const times = [];
  const reads = [];
  for (const id of ERASED) {
    for (let turn = 0; turn < TURNS; turn += 1) await (await say(id, `Message ${turn}`)).settled();
    const erase = async () => {
      if (!(await client.call("people.erase", { person: `bench:${id}` })).hadData)
        throw new Error("Nothing was stored.");
    };
    reads.push(await countRead(store, async () => times.push(await wallMs(erase))));
  }
  client.close();
  await close().then(bot.stop).then(stop);
  return { medianMs: median(times), slowestMs: Math.max(...times), read: median(reads) };
}

for (const backend of chosenBackends()) {
  const [small, large] = [await measure(backend, 100), await measure(backend, 100_000)];
  for (const [size, { medianMs, slowestMs, read }] of Object.entries({ 100: small, "100,000": large })) {
    console.log(
      `${backend}, one of ${size}: ${round(medianMs)} ms, ${round(slowestMs)} ms at most, ${read} items read`,
    );
  }
  check(large.slowestMs < 1000, `on ${backend}, erasing takes over a second`);
  check(small.read > 0 && large.read <= 2 * small.read, `on ${backend}, erasing reads more as the store grows`);
}
