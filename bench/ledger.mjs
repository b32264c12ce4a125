// How long /status and /usage cost take with 100 calls in the ledger and with 1,000,000, from receipt to send.
// Usage: node bench/ledger.mjs [embedded|redis]

import { daysEnding, localDate } from "../dist/src/base/time.js";
import { payersOf } from "../dist/src/chat/budgets/caps.js";
import { createBot } from "../dist/src/index.js";
import { chargeMeters } from "../dist/src/state/budgets/meters.js";
import { appendToTranscript } from "../dist/src/state/sessions/transcript.js";
import { bookCalls } from "../dist/src/state/usage/ledger.js";
import { usageReport } from "../dist/src/state/usage/report.js";
import { openBackend } from "../dist/src/storage/open.js";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { benchChannel } from "./support/channel.mjs";
import { check, mediansInTurns, round, wallMs } from "./support/measure.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const SIZES = [100, 1_000_000];
const DAYS = daysEnding(localDate(Date.now(), "UTC"), 30);
const PEOPLE = 100;
const CALLS_PER_COMMIT = 250;
const ROUNDS = 300;
const WARM_UP_ROUNDS = 100;

const usage = { input: 1200, output: 340, cacheRead: 0, cacheWrite: 0, total: 1540, cost: { nanoUsd: 8_700_000 } };
const call = { type: "call", model: "demo/offline", usage };

/** Half of the calls are in the session of the owner, who asks. The rest are spread over other people. */
async function fill(store, size, ownersSession) {
  const count = Math.min(CALLS_PER_COMMIT, size / 100);
  const calls = Array(count).fill(call);
  for (let i = 0; i < size / count; i += 1) {
    const pair = Math.floor(i / 2);
    const sender = i % 2 === 0 ? "bench:owner" : `bench:${Math.floor(pair / DAYS.length + pair) % PEOPLE}`;
    const session = i % 2 === 0 ? ownersSession : sender;
    const date = DAYS[pair % DAYS.length];
    const charge = { tokens: count * usage.total, usd: count * usage.cost.nanoUsd, estimates: 0 };
    const changes = [
      appendToTranscript(session, calls, Date.now()),
      ...bookCalls(calls, { session, sender, agent: "main", cause: "chat", date }),
      ...chargeMeters(payersOf({ budgets: { pools: {} } }, { person: sender, agentId: "main" }), date, charge),
    ];
    await store.commit({ changes });
  }
}

async function startBot(backend, size) {
  const stateDir = scratchFolder();
  const { queue, stop } = await startBackend(backend);
  let onReply;
  const { channel, say } = benchChannel({ pacing: false }, ({ text }) => onReply(text));
  const budget = { daily: { usd: 1000 }, monthly: { usd: 10_000 } };
  const config = {
    queue,
    budgets: { sender: budget, agent: budget },
    agents: { defaults: { userTimezone: "UTC" } },
    commands: { ownerAllowFrom: ["bench:owner"] },
    logging: { level: "error" },
    gateway: { port: 0 },
  };
  const bot = createBot({ channels: [channel], config, stateDir, env: {} });
  await bot.start();

  const ask = (text) =>
    new Promise((resolve) => {
      onReply = resolve;
      say("owner", text);
    });
  await ask("/status");

  const { store, close } = await openBackend({ stateDir, config }, { log: console, exclusive: false });
  await fill(store, size, (await store.members("sessions"))[0]);
  if (!(await ask("/usage cost")).includes(`in ${size} calls`)) throw new Error("The ledger lacks calls.");
  return { ask, store, stop: () => close().then(bot.stop).then(stop) };
}

for (const backend of chosenBackends()) {
  const bots = [];
  for (const size of SIZES) bots.push(await startBot(backend, size));

  for (const command of ["/status", "/usage cost"]) {
    const asks = bots.map((bot) => () => bot.ask(command));
    await mediansInTurns(WARM_UP_ROUNDS, asks);
    const [small, large] = await mediansInTurns(ROUNDS, asks);
    console.log(`${backend}, ${command}: ${round(small, 2)} ms with 100, ${round(large, 2)} ms with 1,000,000`);
    check(large < 2 * small, `on ${backend}, ${command} slows as the ledger grows`);
  }
  const report = () => usageReport({ store: bots[1].store, timeZone: "UTC" }, { by: ["sender"], days: 30 });
  console.log(`${backend}, a report of 30 days by sender: ${round(await wallMs(report), 0)} ms with 1,000,000`);
  for (const { stop } of bots) await stop();
}
