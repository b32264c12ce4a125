// How long Chromium takes to load the web app and show a full page of rows, with 60 sessions and messages stored, and
// with 50,000 sessions and 5,000 messages. Usage: node bench/web.mjs
import { launchChromium } from "../test/support/chromium.mjs";
import { compareSizes, keyOf, SIZES, startFilledBot } from "./support/filled-bot.mjs";

const ROUNDS = 10;
const PAGES = {
  "list of sessions": ["sessions", ".sessions li"],
  "list of people": ["people", ".sessions li"],
  transcript: [`sessions?id=${keyOf(0)}`, ".message"],
  chat: ["chat", ".message"],
};

const bots = await Promise.all(SIZES.map((size) => startFilledBot(size, "embedded")));
const browser = await launchChromium();
const tabs = await Promise.all(bots.map(() => browser.newPage()));
for (const [i, { url, token }] of bots.entries()) await tabs[i].goto(`${url}/#token=${token}`);

for (const [name, [route, rows]] of Object.entries(PAGES)) {
  for (const [i, { url }] of bots.entries()) await tabs[i].goto(`${url}/#${route}`);
  await compareSizes({ name, rounds: ROUNDS }, tabs, async (tab) => {
    await tab.reload();
    await tab.waitForFunction((selector) => document.querySelectorAll(selector).length === 50, rows);
  });
}
await browser.close();
for (const { stop } of bots) await stop();
