// Whether a server that reloads its configuration a hundred times under load answers every message once, applies each
// edit in time, and keeps its memory flat. Usage: node bench/reload.mjs [embedded|redis] [reloads]
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { check, MB, median, round, wallMs } from "./support/measure.mjs";
import { startModel } from "./support/model.mjs";
import { makeHome, startServer } from "./support/natter.mjs";
import { PLATFORMS } from "./support/platforms.mjs";
import { Screens } from "./support/screens.mjs";

const RELOADS = Number(process.argv.find((word) => /^\d+$/.test(word)) ?? 100);
const [PEOPLE, BETWEEN_MESSAGES_MS, TURNS_A_SESSION] = [10, 200, 20];
const MAX_DELAY_MS = 3000;
// Each configuration holds a list of about 0.3 MB, so keeping even a tenth of them would fail.
const LISTED_PEOPLE = 5000;
const MAX_LIVE_GROWTH_MB = 2;
// Long messages fill the bounded cache of histories before memory is first measured.
const PADDING = " and so on".repeat(100);

const model = await startModel(({ body }) => {
  const [message] = /message-\d+/.exec(JSON.stringify(body.messages.at(-1)));
  return { text: `${message} by ${body.model}.` };
});

/** Saves as an editor does, by a rename. Each version has a model of its own, which answers give away. */
function save({ folder, config }, telegram, version) {
  const id = `version-${version}`;
  const listed = Array.from({ length: LISTED_PEOPLE }, (_, i) => String(1e12 + version * LISTED_PEOPLE + i));
  const edited = {
    ...config,
    models: { ...config.models, providers: { fake: { baseUrl: model.url, models: [{ id }] } } },
    agents: { defaults: { ...config.agents.defaults, model: `fake/${id}`, heartbeat: { every: `${version + 1}h` } } },
    rateLimit: { guests: false },
    budgets: { sender: { daily: { tokens: 1e9 + version } } },
    channels: { telegram: { ...telegram, allowFrom: [...telegram.allowFrom, ...listed] } },
  };
  writeFileSync(join(folder, "saved"), JSON.stringify(edited));
  renameSync(join(folder, "saved"), join(folder, "natter.json"));
}

async function measure(backend) {
  const screens = new Screens();
  const tally = { asked: 0, answers: 0, version: 0 };
  const { queue, stop } = await startBackend(backend);
  const { fake, settings, say } = await PLATFORMS.telegram((person, text) => {
    const version = /by version-(\d+)\./.exec(text)?.[1];
    if (version) Object.assign(tally, { answers: tally.answers + 1, version: Math.max(tally.version, version) });
    screens.show(person, text);
  });
  const ask = screens.asking(say);
  const telegram = { ...settings, streaming: { mode: "off" } };
  const home = makeHome({ model, queue });
  save(home, telegram, 0);
  const server = await startServer(home);

  // Asking throws if the answer never comes.
  let [isLoaded, people] = [true, 0];
  async function keepAsking() {
    for (let [turn, person] = [0, 0]; isLoaded; turn += 1) {
      if (turn % TURNS_A_SESSION === 0) person = ++people;
      const message = `message-${++tally.asked}`;
      await ask(person, message + PADDING, new RegExp(`${message} by`));
      await sleep(BETWEEN_MESSAGES_MS);
    }
  }
  const load = Promise.all(Array.from({ length: PEOPLE }, keepAsking));

  const [delays, live] = [[], []];
  for (let version = 1; version <= RELOADS; version += 1) {
    save(home, telegram, version);
    delays.push(
      await wallMs(async () => {
        while (tally.version < version && server.log === "") await sleep(10);
      }),
    );
    if (version === Math.ceil(RELOADS / 2) || version === RELOADS)
      live.push((await server.usage({ collect: true })).live);
  }
  isLoaded = false;
  await load;
  await server.stop();
  await Promise.all([fake.close(), stop()]);

  const [halfway, last] = live.map((bytes) => round(bytes / MB));
  console.log(
    `${backend}: ${RELOADS} reloads, ${tally.answers} answers to ${tally.asked} messages. From a save to the first answer ` +
      `under it: median ${round(median(delays), 0)} ms, at most ${round(Math.max(...delays), 0)} ms. ` +
      `Live memory: ${halfway} MB halfway, ${last} MB at the end`,
  );
  check(tally.answers === tally.asked, `on ${backend}, not every message was answered once`);
  check(Math.max(...delays) < MAX_DELAY_MS, `on ${backend}, an edit took over ${MAX_DELAY_MS} ms to hold`);
  check(last - halfway < MAX_LIVE_GROWTH_MB, `on ${backend}, the heap grew`);
  check(server.log === "", `on ${backend}, the server complained:\n${server.log}`);
}

for (const backend of chosenBackends()) await measure(backend);
await model.close();
