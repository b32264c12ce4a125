// Whether a busy bot's data levels off over ten periods of `retention.days`.
// Usage: node bench/retention.mjs [embedded|redis]

import { randomUUID } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { renderPlainText } from "natter";
import { scriptedModel } from "natter/testing";
import { assembleBot, setUpBot } from "../dist/src/app/bot.js";
import { expireOldData } from "../dist/src/chat/people/upkeep.js";
import { partsOf } from "../dist/src/chat/services.js";
import { openBackend } from "../dist/src/storage/open.js";
import { RedisClock } from "../dist/src/storage/redis/clock.js";
import { Clock } from "../dist/src/testing/clock.js";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { check, round } from "./support/measure.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const DAYS = 30;
const PERIODS = 10;
const DAYS_PER_ROUND = 3;
const PEOPLE = Array.from({ length: 20 }, (_, i) => `p${i}`);
const TEXT = "A message of an ordinary length, as people write them. ".repeat(4);

const clock = new Clock();
RedisClock.prototype.now = () => Date.now();

async function sizeOf(contents, stateDir) {
  let bytes = 0;
  for await (const item of contents.read()) if (!item.expiresAtMs) bytes += JSON.stringify(item).length;
  for (const path of readdirSync(stateDir, { recursive: true })) {
    const info = statSync(join(stateDir, path));
    if (info.isFile() && !path.startsWith("natter.db")) bytes += info.size;
  }
  return bytes;
}

for (const backend of chosenBackends()) {
  const stateDir = scratchFolder();
  const { ref: model, provider } = scriptedModel(() => ({ text: "An answer." }));
  const { queue, stop } = await startBackend(backend);
  let receive;
  const channel = {
    id: "bench",
    settings: { pacing: false, allowFrom: PEOPLE, groupPolicy: "open" },
    format: { maxLength: 4096, render: renderPlainText },
    start(context) {
      receive = context.receive;
    },
    send() {},
    download: async ({ ref }) => new Response(`${ref} ${TEXT}`),
  };
  const config = {
    queue,
    retention: { days: DAYS },
    agents: { defaults: { heartbeat: { every: 0 } } },
    logging: { level: "error" },
  };
  const options = { channels: [channel], model, providers: [provider], config, stateDir, env: {} };
  let services;
  const bot = assembleBot(setUpBot(options), options, (opened) => (services = opened));
  await bot.start();
  const { contents, close } = await openBackend({ stateDir, config }, { log: console, exclusive: false });

  async function say(id, conversation, attachments) {
    const message = { id: randomUUID(), conversation, sender: { id }, text: TEXT, addressed: true, attachments };
    await (await receive(message)).settled();
  }
  async function takePart(id) {
    await say(id, { id, kind: "direct" }, [{ ref: randomUUID(), name: "notes.txt" }]);
    await say(id, { id: `team-${id}`, kind: "thread", threadId: randomUUID() });
  }

  const sizes = [];
  for (let day = DAYS_PER_ROUND; day <= PERIODS * DAYS; day += DAYS_PER_ROUND) {
    await Promise.all(PEOPLE.map(takePart));
    clock.set(Date.now() + DAYS_PER_ROUND * 86_400_000);
    await expireOldData(partsOf(services), new AbortController().signal);
    if (day % DAYS === 0) sizes.push(await sizeOf(contents, stateDir));
  }
  console.log(`${backend}, kB after each period: ${sizes.map((bytes) => round(bytes / 1000, 0)).join(", ")}`);
  check(sizes.at(-1) <= 1.15 * sizes[2], `on ${backend}, the store keeps growing`);
  await close().then(bot.stop).then(stop);
  clock.release();
}
