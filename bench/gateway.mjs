// How long the first page of a list of sessions, and of a transcript, takes over the socket, with little stored and
// with much. Then how long the reports of spending take, and how long a reply waits meanwhile.
// Usage: node bench/gateway.mjs [embedded|redis] [reports]
import { text } from "node:stream/consumers";
import { WebSocket } from "ws";
import { GatewayClient } from "../dist/src/server/api/client.js";
import { chosenBackends } from "./support/backends.mjs";
import { compareSizes, keyOf, SIZES, startFilledBot } from "./support/filled-bot.mjs";
import { check, median, quantile, round, wallMs } from "./support/measure.mjs";
import { runNatter } from "./support/natter.mjs";
import { startSpendingBot } from "./support/spending-bot.mjs";

const CALLS = [
  { name: "list of sessions", method: "sessions.list", params: {} },
  { name: "transcript", method: "sessions.transcript", params: { key: keyOf(0) } },
  { name: "list of people", method: "people.list", params: {} },
  { name: "search that finds nothing", method: "sessions.list", params: { search: "nobody" } },
  { name: "search that fits every session", method: "sessions.list", params: { search: "person" }, maxGrowth: 4 },
  // Only the large store has this person, and so a row to read.
  { name: "search for one person", method: "people.list", params: { search: "telegram:49999" }, maxGrowth: 20 },
];

const SPENDERS = [5000, 50_000];
const REPORT_ROUNDS = 5;
const MAX_WAIT_MS = 200;
const TABLE = { largestFirst: "usd", limit: 20 };
/** `maxMs` has a bound for each number of spenders. */
const REPORTS = [
  { name: "usage by person", method: "usage.cost", params: { by: ["sender"], ...TABLE }, maxMs: [300, 1200] },
  { name: "usage by model", method: "usage.cost", params: { by: ["model"], ...TABLE }, maxMs: [300, 1200] },
  { name: "usage of one person", method: "usage.cost", params: { sender: "bench:7" }, maxMs: [60, 300] },
  { name: "budgets", method: "usage.budgets", params: {}, maxMs: [300, 1200] },
  { name: "near a cap", method: "people.list", params: { only: "near_cap" }, maxMs: [300, 1200] },
];
const MAX_COMMAND_MS = [1500, 3000];

async function compareLists(backend) {
  const bots = await Promise.all(SIZES.map((size) => startFilledBot(size, backend)));
  const clients = bots.map(({ url, token }) => new GatewayClient({ url, token, WebSocket }));
  for (const { name, method, params, maxGrowth } of CALLS) {
    const ask = (client) => client.call(method, params);
    await compareSizes({ name: `${backend}, ${name}`, rounds: 100, maxGrowth }, clients, ask);
  }
  for (const client of clients) client.close();
  for (const { stop } of bots) await stop();
}

/** Somebody asks the bot one thing after another for as long as the work takes. */
async function withReplies(bot, work) {
  const waits = [];
  let isDone = false;
  const timing = wallMs(work).finally(() => (isDone = true));
  while (!isDone) waits.push(await wallMs(bot.ask));
  return { ms: await timing, waits };
}

async function timeReport({ name, maxMs }, bot, work) {
  const alone = [];
  const runs = [];
  for (let i = 0; i < REPORT_ROUNDS; i += 1) {
    alone.push(await wallMs(work));
    runs.push(await withReplies(bot, work));
  }
  const usual = median(runs.flatMap(({ waits }) => waits));
  const longest = median(runs.map(({ waits }) => quantile(waits, 1)));
  const replies = `a reply meanwhile ${round(usual)} ms, the slowest ${round(longest)} ms`;
  console.log(`${name}: ${round(median(alone), 0)} ms; ${replies}`);
  check(median(alone) < maxMs, `${name} takes over ${maxMs} ms`);
  check(longest < MAX_WAIT_MS, `${name} holds up replies`);
}

async function timeReports(backend, spenders, size) {
  const bot = await startSpendingBot(spenders, backend);
  const client = new GatewayClient({ url: bot.url, token: bot.token, WebSocket });
  const label = `${backend}, ${spenders} spenders`;

  for (const { name, method, params, maxMs } of REPORTS) {
    await timeReport({ name: `${label}, ${name}`, maxMs: maxMs[size] }, bot, async () => {
      const { rows, budgets, people } = await client.call(method, params);
      if ((rows ?? budgets ?? people).length === 0) throw new Error(`The report "${name}" is empty.`);
    });
  }
  await timeReport({ name: `${label}, natter usage --by sender`, maxMs: MAX_COMMAND_MS[size] }, bot, async () => {
    const run = runNatter({ folder: bot.stateDir }, ["usage", "--by", "sender", "--state-dir", bot.stateDir]);
    const lines = (await text(run.child.stdout)).split("\n").length;
    if (lines < spenders) throw new Error(`natter usage printed ${lines} lines. ${run.log}`);
  });
  client.close();
  await bot.stop();
}

for (const backend of chosenBackends()) {
  if (!process.argv.includes("reports")) await compareLists(backend);
  for (const [size, spenders] of SPENDERS.entries()) await timeReports(backend, spenders, size);
}
