// From a message to the end of its reply, through every way in and on both backends, for each kind of work at its usual
// size and at ten times that. Usage: node bench/interfaces.mjs [embedded|redis] [a way in, such as Slack]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { check, median, round, wallMs } from "./support/measure.mjs";
import { startModel } from "./support/model.mjs";
import { inDeltas, prose } from "./support/prose.mjs";
import { WAYS_IN } from "./support/ways-in.mjs";

const SCALES = [1, 10];
// Ten times the work may take ten times as long, and noise adds to that. Quadratic work would take a hundred times.
const LINEAR = 15;
// For work that is a small part of a turn, even at ten times its size.
const SLIGHT = 4;
// What the bridge to the Chat SDK may cost, against a channel that was written for Natter.
const BRIDGED = { name: "WhatsApp", against: "Telegram", maxRatio: 2 };
const ROUNDS = 15;
const ROUNDS_OF_PROCESSES = 5;
const PEOPLE = Array.from({ length: 60 }, (_, i) => i + 1);
const FILES = 20;
const [FIRST] = PEOPLE;

/** What the model does for each question that is open, by the question's tag. */
const plans = new Map();
let serial = 0;

const model = await startModel(({ said }) => {
  const tag = /Q\d+Q/.exec(said)[0];
  const plan = plans.get(tag);
  if (plan.toolCalls-- > 0) return { calls: [{ name: "read", input: { path: `${plan.toolCalls}.md` } }] };
  plans.delete(tag);
  return { text: plan.deltas };
});

/** Returns what runs the turn, so that making its inputs is not timed. */
function prepareTurn(ask, person, { question = 200, answer = 500, toolCalls = 0 } = {}) {
  const tag = `Q${++serial}Q`;
  const message = `${tag} ${prose(question)}`;
  plans.set(tag, { toolCalls, deltas: inDeltas(`${prose(answer)}\n\n${tag}`) });
  return async () => {
    const shown = await ask(person, message);
    if (!shown.includes(tag)) throw new Error(`The answer did not arrive whole: ${shown.slice(-300)}`);
  };
}

const startOver = (way) => (way.startOver ? way.startOver() : way.ask(FIRST, "/new", /Started a new conversation/));

const afresh = (size) => async (way, scale) => {
  await startOver(way);
  return prepareTurn(way.ask, FIRST, size(scale));
};

/** `prepare` returns the work that is timed in a round. `begin` runs before a size's first round. */
const WORKLOADS = {
  "Directives: 1, 10": {
    maxGrowth: SLIGHT,
    suits: (way) => !way.processPerTurn,
    prepare: (way, scale) => () => way.ask(FIRST, "/think high ".repeat(scale), /Thinking level set/),
  },
  "Plain turn: 500, 5,000 characters": {
    maxGrowth: SLIGHT,
    prepare: afresh((scale) => ({ question: 200 * scale, answer: 300 * scale })),
  },
  "Tool calls: 2, 20": { prepare: afresh((scale) => ({ toolCalls: (FILES * scale) / 10 })) },
  "Answer: 10,000, 100,000 characters": { prepare: afresh((scale) => ({ answer: 10_000 * scale })) },
  "Earlier turns: 30, 300": {
    maxGrowth: SLIGHT,
    async begin(way, scale) {
      await startOver(way);
      for (let i = 0; i < 30 * scale; i += 1) await prepareTurn(way.fill ?? way.ask, FIRST)();
    },
    prepare: (way) => prepareTurn(way.ask, FIRST),
  },
  "People at once: 5, 50": {
    suits: (way) => !way.oneChat && !way.processPerTurn,
    prepare(way, scale) {
      const crowd = scale === 1 ? PEOPLE.slice(5, 10) : PEOPLE.slice(10);
      const turns = crowd.map((person) => prepareTurn(way.ask, person));
      return () => Promise.all(turns.map((turn) => turn()));
    },
  },
};

/** The sizes take turns, so that neither is the colder, unless each needs its own beginning. */
async function timesOf(way, { begin, prepare }) {
  const samples = new Map(SCALES.map((scale) => [scale, []]));
  for (const scales of begin ? SCALES.map((scale) => [scale]) : [SCALES]) {
    await begin?.(way, scales[0]);
    for (let i = 0; i < (way.processPerTurn ? ROUNDS_OF_PROCESSES : ROUNDS); i += 1) {
      for (const scale of scales) samples.get(scale).push(await wallMs(await prepare(way, scale)));
    }
  }
  return [...samples.values()].map(median);
}

async function measure(name, backend) {
  const { queue, stop } = await startBackend(backend);
  const way = await WAYS_IN[name]({ model, queue }, PEOPLE);
  for (let i = 0; i < FILES; i += 1) writeFileSync(join(way.home.workspace, `${i}.md`), prose(1000));
  for (let i = 0; i < 20; i += 1) await prepareTurn(way.fill ?? way.ask, FIRST, { toolCalls: 1 })();

  const row = {};
  for (const [title, workload] of Object.entries(WORKLOADS)) {
    if (workload.suits?.(way) === false) continue;
    const times = await timesOf(way, workload);
    const growth = times[1] / times[0];
    check(growth < (workload.maxGrowth ?? LINEAR), `${name} on ${backend}, ${title}: ${round(growth)} times as long`);
    row[title] = times;
  }
  await way.stop();
  await stop();
  return row;
}

function checkBridge(rows, backend) {
  const { name, against, maxRatio } = BRIDGED;
  if (!rows[name] || !rows[against]) return;
  for (const [title, times] of Object.entries(rows[name])) {
    const ratio = Math.max(...times.map((ms, i) => ms / rows[against][title][i]));
    check(ratio < maxRatio, `${name} on ${backend}, ${title}: ${round(ratio)} times as long as ${against}`);
  }
}

const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));
const asCell = (times) => times.map((ms) => round(ms, ms < 10 ? 1 : 0)).join(", ");

const named = Object.keys(WAYS_IN).filter((name) => process.argv.includes(name));
for (const backend of chosenBackends()) {
  const rows = {};
  for (const name of named.length > 0 ? named : Object.keys(WAYS_IN)) rows[name] = await measure(name, backend);
  console.log(`${backend}: median milliseconds, at the usual size and at ten times that`);
  console.table(mapValues(rows, (row) => mapValues(row, asCell)));
  checkBridge(rows, backend);
}
await model.close();
