// How many hook posts a second one process accepts over HTTP on SQLite, while it also delivers them and files them in
// their chats' histories. Usage: node bench/hooks.mjs [posts]
import { fork } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { createBot } from "../dist/src/index.js";
import { until } from "../dist/src/testing/progress.js";
import { benchChannel } from "./support/channel.mjs";
import { check, cpuMsOf, quantile, round, wallMs } from "./support/measure.mjs";
import { killAtExit, scratchFolder } from "./support/scratch.mjs";

const POSTS = Number(process.argv[2] ?? 10_000);
const [CHATS, CONNECTIONS, MIN_PER_SECOND] = [20, 64, 1000];
const TOKEN = "the-token-of-the-benchmark";
const BODY = JSON.stringify({ status: "firing", summary: "The disk is nearly full. ".repeat(20) });

/** Runs in a process of its own, so that the bot's is not charged for the client. */
async function postAll(url) {
  const agent = new Agent({ keepAlive: true });
  const [latencies, statuses] = [[], {}];
  let next = 0;
  async function keepPosting() {
    while (next < POSTS) {
      next += 1;
      const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", "idempotency-key": next };
      const post = request(`${url}chat${next % CHATS}`, { method: "POST", agent, headers }).end(BODY);
      latencies.push(
        await wallMs(async () => {
          const [response] = await once(post, "response");
          await once(response.resume(), "end");
          statuses[response.statusCode] = (statuses[response.statusCode] ?? 0) + 1;
        }),
      );
    }
  }
  const elapsedMs = await wallMs(() => Promise.all(Array.from({ length: CONNECTIONS }, keepPosting)));
  process.send({ elapsedMs, statuses, p99Ms: quantile(latencies, 0.99) }, () => process.exit());
}

async function measure() {
  let [delivered, url] = [0, undefined];
  const { channel } = benchChannel({ pacing: false }, () => (delivered += 1));
  const hooks = Array.from({ length: CHATS }, (_, i) => [
    `chat${i}`,
    { token: TOKEN, to: `bench:${i}`, maxPerMinute: 1e6 },
  ]);
  const bot = createBot({
    // As on the real platforms, an id's shape says what it names.
    channels: [{ ...channel, idShapes: { group: { pattern: /^\d+$/, description: "a number" } } }],
    config: { hooks: Object.fromEntries(hooks), gateway: { port: 0 }, models: { pricing: { enabled: false } } },
    stateDir: scratchFolder(),
    env: {},
    logTo: { write: (line) => (url ??= /The hooks are at (\S+)\."/.exec(line)?.[1]) },
  });
  await bot.start();

  const before = process.cpuUsage();
  const client = killAtExit(fork(new URL(import.meta.url), [String(POSTS), url]));
  const [{ elapsedMs, statuses, p99Ms }] = await once(client, "message");
  const accepted = statuses[202] ?? 0;
  const isDelivered = () => delivered >= accepted;
  const afterMs = await wallMs(() => until(isDelivered, 120_000, () => `Only ${delivered} posts were delivered.`));
  const cpuMs = cpuMsOf(process.cpuUsage(before));
  await bot.stop();

  const perSecond = (1000 * accepted) / elapsedMs;
  console.log(
    `${POSTS} posts to ${CHATS} chats over ${CONNECTIONS} connections: ${round(perSecond, 0)} accepted a second, ` +
      `p99 ${round(p99Ms)} ms, all delivered ${round(afterMs / 1000)} s later, ${round(cpuMs / POSTS, 2)} ms of CPU each`,
  );
  check(accepted === POSTS && delivered === POSTS, `${delivered} were delivered, after ${JSON.stringify(statuses)}`);
  check(perSecond >= MIN_PER_SECOND, `fewer than ${MIN_PER_SECOND} posts a second were accepted`);
}

await (process.argv[3] ? postAll(process.argv[3]) : measure());
