// One person's reply time, alone and then while another writes far faster than any platform would let them.
// Usage: node bench/flood.mjs [embedded|redis]
import { setTimeout as sleep } from "node:timers/promises";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { check } from "./support/measure.mjs";
import { startModel } from "./support/model.mjs";
import { makeHome, startServer } from "./support/natter.mjs";
import { PLATFORMS } from "./support/platforms.mjs";
import { prose } from "./support/prose.mjs";
import { replyTimes } from "./support/reply-times.mjs";
import { Screens } from "./support/screens.mjs";

const [PERSON, FLOODER] = [1, 2];
const FLOOD = { messages: 10, everyMs: 50, answerMs: 200 };
// Long enough for the flood to reach the limit on waiting messages, and to go on past it.
const TURNS = 300;
const MAX_SLOWDOWN = { "median ms": 2, "p99 ms": 5 };

const model = await startModel(({ said }) => ({
  text: "Hello.",
  after: said.startsWith("flood") ? sleep(FLOOD.answerMs) : undefined,
}));

const rows = {};
for (const backend of chosenBackends()) {
  const screens = new Screens();
  const { queue, stop } = await startBackend(backend);
  const { fake, settings, say } = await PLATFORMS.telegram(screens.show);
  const ask = screens.asking(say);
  const budgets = { stranger: {} };
  const server = await startServer(makeHome({ model, queue, budgets, channels: { telegram: settings } }));
  const measure = () => replyTimes(ask, PERSON, TURNS);

  const alone = await measure();
  const flood = setInterval(() => {
    for (let i = 0; i < FLOOD.messages; i += 1) say(FLOODER, `flood ${prose(200)}`);
  }, FLOOD.everyMs);
  const [beside] = await Promise.all([measure(), screens.until(FLOODER, /too many messages waiting/)]);
  clearInterval(flood);

  Object.assign(rows, { [`${backend}, alone`]: alone, [`${backend}, beside the flood`]: beside });
  for (const [figure, times] of Object.entries(MAX_SLOWDOWN)) {
    check(beside[figure] < times * alone[figure], `on ${backend}, a flood delayed another person (${figure})`);
  }
  await server.stop();
  await Promise.all([fake.close(), stop()]);
}
console.log(`A flood of ${(1000 * FLOOD.messages) / FLOOD.everyMs} messages a second:`);
console.table(rows);
await model.close();
