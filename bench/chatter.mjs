// One person's reply time, alone and then beside a group in which nobody addresses the bot.
// Usage: node bench/chatter.mjs [embedded|redis] [quick]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { chosenBackends, startBackend } from "./support/backends.mjs";
import { check } from "./support/measure.mjs";
import { startModel } from "./support/model.mjs";
import { makeHome, runNatter, startServer } from "./support/natter.mjs";
import { PLATFORMS } from "./support/platforms.mjs";
import { prose } from "./support/prose.mjs";
import { replyTimes } from "./support/reply-times.mjs";
import { Screens } from "./support/screens.mjs";

const PERSON = 1;
const GROUP = { id: -100, type: "supergroup", title: "Busy" };
const CHATTER = { perSecond: 200, everyMs: 50, speakers: 50 };
const TURNS = process.argv.includes("quick") ? 30 : 300;
const HISTORY_LIMIT = 30;
const MAX_SLOWDOWN = 2;

let calls = 0;
let lastShown = "";
const model = await startModel(({ body }) => {
  calls += 1;
  lastShown = body.messages.at(-1).content;
  return { text: "Hello." };
});

const rows = {};
for (const backend of chosenBackends()) {
  const screens = new Screens();
  const { queue, stop } = await startBackend(backend);
  const { fake, settings, say } = await PLATFORMS.telegram(screens.show);
  const ask = screens.asking(say);
  const channels = { telegram: { ...settings, groupPolicy: "open" } };
  const home = makeHome({ model, queue, budgets: { stranger: {} }, channels });
  const server = await startServer(home);
  const measure = () => replyTimes(ask, PERSON, TURNS);

  const alone = await measure();
  const [callsBefore, startMs] = [calls, performance.now()];
  let sent = 0;
  const chatter = setInterval(() => {
    const due = ((performance.now() - startMs) / 1000) * CHATTER.perSecond;
    for (; sent < due; sent += 1) say(2 + (sent % CHATTER.speakers), `chatter-${sent} ${prose(200)}`, { chat: GROUP });
  }, CHATTER.everyMs);
  const beside = await measure();
  clearInterval(chatter);
  const extraCalls = calls - callsBefore - TURNS;

  const answered = screens.until(GROUP.id, /Hello/);
  say(PERSON, "@test_bot What did I miss?", { chat: GROUP });
  await answered;
  await server.stop();
  const stored = await storedMessages(home);

  rows[`${backend}, alone`] = alone;
  rows[`${backend}, beside the group`] = { ...beside, messages: sent, stored, "model calls": extraCalls };
  check(extraCalls === 0, `on ${backend}, unaddressed messages cost ${extraCalls} model calls`);
  check(stored === HISTORY_LIMIT, `on ${backend}, the store holds ${stored} of the messages`);
  check(lastShown.includes(`chatter-${sent - 1} `), `on ${backend}, the question came without the latest message`);
  check(beside["median ms"] < MAX_SLOWDOWN * alone["median ms"], `on ${backend}, the group delayed another chat`);
  await Promise.all([fake.close(), stop()]);
}
console.log(`${CHATTER.perSecond} unaddressed messages a second:`);
console.table(rows);
await model.close();

/** How many of the group's messages are anywhere in the store, as a backup shows it. */
async function storedMessages(home) {
  const file = join(home.folder, "backup.gz");
  await runNatter(home, ["backup", file]).ended;
  return new Set(String(gunzipSync(readFileSync(file))).match(/chatter-\d+ /g)).size;
}
