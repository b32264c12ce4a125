// What a turn costs Redis, and from that, where one Redis runs out. Usage: node bench/redis.mjs [sessions]
import { cpus } from "node:os";
import { Redis } from "ioredis";
import { makeUsage } from "../dist/src/core/provider/usage.js";
import { createBot, defineProvider } from "../dist/src/index.js";
import { startRedis } from "./support/backends.mjs";
import { benchChannel } from "./support/channel.mjs";
import { check } from "./support/measure.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const SESSIONS = Number(process.argv[2] ?? 100);
const QUESTION = "q".repeat(100);
const ANSWER = "a".repeat(500);
// A turn reads its session's history, so it costs more as that grows. These are ranges of turns within a session.
const STAGES = [
  [1, 20],
  [81, 100],
];

/** A channels process and a worker, with a model and a platform that take no time. */
async function startBots(redisUrl, stateDir) {
  const waiting = new Map();
  let serial = 0;

  const { channel, say } = benchChannel({ dmPolicy: "open", allowFrom: ["*"] }, ({ conversation, text }) =>
    waiting.get(conversation.id)(text),
  );
  const usage = makeUsage({ input: 1000, output: 125 });
  const provider = defineProvider({
    id: "instant",
    describeModel: () => ({ contextWindow: 200_000, cost: { input: 1, output: 1 } }),
    call: async () => ({ text: ANSWER, reasoning: "", toolCalls: [], usage, ending: "complete" }),
  });

  const config = {
    queue: { redisUrl },
    budgets: { stranger: {} },
    rateLimit: { guests: false },
    logging: { level: "warn" },
  };
  const options = { config, stateDir, env: {}, model: "instant/model", providers: [provider], channels: [channel] };
  const bots = ["channels", "worker"].map((role) => createBot({ ...options, role }));
  for (const bot of bots) await bot.start();

  async function turn(id) {
    const answer = new Promise((resolve) => waiting.set(id, resolve));
    serial += 1;
    await say(id, QUESTION, String(serial));
    if ((await answer) !== ANSWER) throw new Error(`A turn failed: ${await answer}`);
  }
  return { turn, stop: () => Promise.all(bots.map((bot) => bot.stop())) };
}

async function converse({ turn }, names, turns) {
  await Promise.all(
    names.map(async (name) => {
      for (let i = 0; i < turns; i += 1) await turn(name);
    }),
  );
}

async function counters(client) {
  const info = await client.info("all");
  const read = (name) => Number(new RegExp(`^${name}:(\\S+)`, "m").exec(info)[1]);
  return {
    commands: read("total_commands_processed"),
    cpuUs: (read("used_cpu_sys_main_thread") + read("used_cpu_user_main_thread")) * 1e6,
    traffic: read("total_net_input_bytes") + read("total_net_output_bytes"),
  };
}

async function measure(client, turns, work) {
  const before = await counters(client);
  await work();
  const after = await counters(client);
  const perTurn = (name) => (after[name] - before[name]) / turns;
  return {
    "commands, with those in scripts": Math.round(perTurn("commands")),
    "CPU µs": Math.round(perTurn("cpuUs")),
    "network KB": Number((perTurn("traffic") / 1000).toFixed(1)),
    "turns/s that fill a core": Math.round(1e6 / perTurn("cpuUs")),
  };
}

async function bytesUnder(client, match) {
  let total = 0;
  for await (const keys of client.scanStream({ match, count: 1000 })) {
    for (const bytes of await Promise.all(keys.map((key) => client.memory("USAGE", key, "SAMPLES", 0)))) total += bytes;
  }
  return total;
}

const { url, stop } = await startRedis();
const client = new Redis(url);
const bots = await startBots(url, scratchFolder());
const names = Array.from({ length: SESSIONS }, (_, i) => `person-${i}`);
const rows = {};
let done = 0;
for (const [first, last] of STAGES) {
  await converse(bots, names, first - 1 - done);
  const count = last - first + 1;
  const work = () => converse(bots, names, count);
  rows[`${SESSIONS} sessions at once, turns ${first} to ${last}`] = await measure(client, SESSIONS * count, work);
  done = last;
}

const turns = SESSIONS * done;
const markers = await bytesUnder(client, "natter:record:seen:*");
const lasting = (await bytesUnder(client, "natter:*")) - markers - (await bytesUnder(client, "natter:queue:*"));

rows["one turn at a time, turns 1 to 20"] = await measure(client, 200, async () => {
  for (let i = 0; i < 10; i += 1) await converse(bots, [`alone-${i}`], 20);
});
await bots.stop();

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}. For each turn:`);
console.table(rows);
const [early, late] = Object.values(rows).map((row) => row["commands, with those in scripts"]);
check(late < 1.1 * early, "a turn takes more commands as its session grows");
console.log(`Memory for a turn of ${QUESTION.length} characters in and ${ANSWER.length} out:`);
console.log(`  ${Math.round(lasting / turns)} bytes for good, and ${Math.round(markers / turns)} more for two days`);
console.log(`  1 GB holds ${Math.round(1e9 / (lasting / turns)).toLocaleString("en")} such turns`);
client.disconnect();
await stop();
