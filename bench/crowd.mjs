// The bot as people really use it: many Telegram chats, a slow model, previews and pacing on, some files and groups.
// Usage: node bench/crowd.mjs [embedded|redis] [chats]
import { setTimeout as sleep } from "node:timers/promises";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { check, MB, median, quantile, round } from "./support/measure.mjs";
import { startModel } from "./support/model.mjs";
import { makeHome, startServer } from "./support/natter.mjs";
import { PLATFORMS } from "./support/platforms.mjs";
import { inDeltas, prose, random } from "./support/prose.mjs";
import { Screens } from "./support/screens.mjs";

const CHATS = Number(process.argv.find((word) => /^\d+$/.test(word)) ?? 5000);
// Telegram takes 30 messages a second, so answers alone use half of that.
const ARRIVALS_A_SECOND = 15;
const MODEL_MS = { least: 2000, most: 30_000 };
const SHARES = { groups: 0.1, files: 0.05 };
const MAX = { addedMs: 3000, refusals: 0, peakMb: 300 };

/** When each thing first happened, by chat. */
let times;

function mark(chat, what) {
  if (times.has(chat)) times.get(chat)[what] ??= performance.now();
}

/** Short answers are the most common. The first third of the time passes before the first word. */
const model = await startModel(({ said }) => {
  const chat = Number(/question (-?\d+)/.exec(said)[1]);
  const ms = MODEL_MS.least * (MODEL_MS.most / MODEL_MS.least) ** random();
  const deltas = inDeltas(`Well: ${prose(Math.round(ms / 12))}`);
  mark(chat, "asked");
  const text = deltas.flatMap((delta, i) => [sleep((ms / 3) * (1 + (2 * i) / deltas.length)), delta]);
  return { text: [...text, sleep(ms).then(() => mark(chat, "written"))] };
});

async function crowd(backend) {
  times = new Map();
  const screens = new Screens();
  const { queue, stop } = await startBackend(backend);
  const { fake, settings, say } = await PLATFORMS.telegram((chat, text) => {
    mark(chat, "shown");
    screens.show(chat, text);
  });
  fake.limitsRates = true;
  fake.beforeCall = (_, { chat_id }) => mark(Number(chat_id), "sign");
  const telegram = { ...settings, pacing: true, groupPolicy: "open" };
  const server = await startServer(makeHome({ model, queue, channels: { telegram } }));

  async function ask(person) {
    const chat = random() < SHARES.groups ? -person : person;
    const question = `${chat < 0 ? "@test_bot " : ""}My question ${chat}: ${prose(200)}`;
    const fields = chat < 0 ? { chat: { id: chat, type: "supergroup", title: "A group" } } : {};
    const hasFile = chat > 0 && random() < SHARES.files;
    const document = hasFile && { ...fake.upload(Buffer.from(prose(20_000))), file_name: "notes.md" };

    times.set(chat, { said: performance.now() });
    const answered = screens.until(chat, /Usage: \S+ in/);
    if (document) say(person, undefined, { document, caption: question });
    else say(person, question, fields);
    await answered;
    mark(chat, "answered");
  }

  const before = await server.usage();
  const asking = [];
  for (let person = 1; person <= CHATS; person += 1) {
    asking.push(ask(person));
    await sleep((-1000 * Math.log(random())) / ARRIVALS_A_SECOND);
  }
  await Promise.all(asking);
  const after = await server.usage();
  await server.stop();

  const spread = (of) => {
    const values = [...times.values()].map(of);
    const figures = { median: median(values), "99th percentile": quantile(values, 0.99), worst: quantile(values, 1) };
    return Object.fromEntries(Object.entries(figures).map(([name, ms]) => [name, Math.round(ms)]));
  };
  const added = spread(({ said, asked, written, answered }) => asked - said + answered - written);
  const refusals = fake.calls.filter(({ refusal }) => refusal);
  const peakMb = round(after.peakRss / MB, 0);

  console.log(`${backend}: ${CHATS} chats, in milliseconds`);
  console.table({
    "message to a sign of life": spread(({ said, sign }) => sign - said),
    "message to the model": spread(({ said, asked }) => asked - said),
    "the model's last word to the whole answer": spread(({ written, answered }) => answered - written),
    "all that Natter adds": added,
  });
  const previewed = [...times.values()].filter(({ shown, written }) => shown < written).length;
  const cpuMs = round((after.cpuMs - before.cpuMs) / CHATS);
  console.log(`${previewed} saw a preview. Telegram refused ${refusals.length} of ${fake.calls.length} calls.`);
  console.log(`Peak memory was ${peakMb} MB, and a turn took ${cpuMs} ms of CPU.`);

  check(added["99th percentile"] < MAX.addedMs, `on ${backend}, people waited long for Natter itself`);
  check(refusals.length <= MAX.refusals, `on ${backend}, Telegram refused: ${refusals[0]?.refusal}`);
  check(peakMb < MAX.peakMb, `on ${backend}, the crowd took too much memory`);
  check(server.log === "", `on ${backend}, the server complained:\n${server.log.slice(0, 2000)}`);
  await Promise.all([fake.close(), stop()]);
}

for (const backend of chosenBackends()) await crowd(backend);
await model.close();
