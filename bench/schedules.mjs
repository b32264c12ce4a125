// How long a directive waits for its reply: on an idle bot, and on one with many stored schedules and many sessions
// waiting on a slow model. Usage: node bench/schedules.mjs [embedded|redis]
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createBot } from "../dist/src/index.js";
import { noteChange, putSchedule, readChanges } from "../dist/src/state/schedules/schedules.js";
import { openBackend } from "../dist/src/storage/open.js";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { benchChannel } from "./support/channel.mjs";
import { check, quantile, round } from "./support/measure.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const SCHEDULES = 10_000;
const SESSIONS = 5000;
const BATCH = 100;
const DAY_MS = 86_400_000;
// Long enough to take in a sweep of the waiting sessions.
const MEASURE_MS = 16_000;
const WARM_UP_MS = 2000;
const MAX_STALL_MS = 250;

async function startBot(stateDir, queue) {
  let onReply;
  const { channel, say } = benchChannel({ allowFrom: ["*"], pacing: false }, ({ conversation }) => {
    if (conversation.id === "probe") onReply();
  });
  const slow = { id: "slow", call: () => new Promise(() => {}) };
  const config = { queue, logging: { level: "error" }, gateway: { port: 0 } };
  const bot = createBot({ model: "slow/model", providers: [slow], channels: [channel], config, stateDir, env: {} });
  await bot.start();

  async function measure(durationMs) {
    const samples = [];
    for (const endMs = performance.now() + durationMs; performance.now() < endMs; ) {
      // From when it was due, so that a blocked event loop counts against the reply.
      const dueMs = performance.now() + 10;
      await sleep(10);
      const lateMs = Math.max(0, performance.now() - dueMs - 1);
      const startMs = performance.now();
      await Promise.all([new Promise((resolve) => (onReply = resolve)), say("probe", "/verbose on")]);
      samples.push(performance.now() - startMs + lateMs);
    }
    const at = (share) => round(quantile(samples, share), 2);
    return { "median ms": at(0.5), "p95 ms": at(0.95), "p99 ms": at(0.99), "max ms": at(1) };
  }
  return { say, measure, stop: bot.stop };
}

/** Daily jobs, due evenly round the clock, so that some fire during the measurement. */
function dailyJob(i) {
  const replyTo = { account: "bench:default", conversation: { id: `planner${i}`, kind: "direct" } };
  const task = {
    kind: "job",
    prompt: "Plan my day.",
    person: `bench:planner${i}`,
    replyTo,
    locale: "en",
    timeZone: "UTC",
  };
  const dueAtMs = Date.now() + Math.round((i * DAY_MS) / SCHEDULES);
  return { id: `job${i}`, task, timing: { kind: "every", everyMs: DAY_MS }, dueAtMs };
}

async function inBatches(count, work) {
  for (let from = 0; from < count; from += BATCH)
    await Promise.all(Array.from({ length: BATCH }, (_, i) => work(from + i)));
}

async function addLoad(bot, stateDir, queue) {
  const { store, close } = await openBackend({ config: { queue }, stateDir }, { log: console, exclusive: false });
  await inBatches(SCHEDULES, (i) => store.commit({ changes: [...putSchedule(dailyJob(i)), noteChange(`job${i}`)] }));
  while ((await readChanges(store, 1)).ids.length > 0) await sleep(100);
  await close();
  await inBatches(SESSIONS, (i) => bot.say(`waiter${i}`, "Hello"));
}

/** One bot with its own storage. It measures when its parent says so. */
async function beSubject(backend, state) {
  const stateDir = scratchFolder();
  const { queue, stop } = await startBackend(backend);
  const bot = await startBot(stateDir, queue);
  if (state === "loaded") await addLoad(bot, stateDir, queue);
  process.send("ready");
  await once(process, "message");
  await bot.measure(WARM_UP_MS);
  process.send(await bot.measure(MEASURE_MS));
  await bot.stop().then(stop);
  process.disconnect();
}

/** The two bots run side by side, so that whatever else the machine is doing slows both alike. */
async function compare(backend) {
  const subjects = ["idle", "loaded"].map((state) => fork(new URL(import.meta.url), [backend, state]));
  const fromBoth = (event) => Promise.all(subjects.map(async (subject) => (await once(subject, event))[0]));
  await fromBoth("message");
  for (const subject of subjects) subject.send("go");
  const [[idle, loaded]] = await Promise.all([fromBoth("message"), fromBoth("exit")]);

  console.log(`${backend}: ${SCHEDULES} schedules, ${SESSIONS} waiting sessions`);
  console.table({ idle, loaded });
  check(loaded["median ms"] < 2 * idle["median ms"], `on ${backend}, waiting work slows a directive`);
  check(loaded["max ms"] < MAX_STALL_MS, `on ${backend}, waiting work stalls the bot`);
}

if (process.send) await beSubject(...process.argv.slice(2));
else for (const backend of chosenBackends()) await compare(backend);
