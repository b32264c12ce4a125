import { localDate } from "../../dist/src/base/time.js";
import { makeUsage } from "../../dist/src/core/provider/usage.js";
import { chargeMeters } from "../../dist/src/state/budgets/meters.js";
import { enterPerson, noteChat } from "../../dist/src/state/people/people.js";
import { bookCalls } from "../../dist/src/state/usage/ledger.js";
import { benchChannel } from "./channel.mjs";
import { startBotAfter } from "./filled-bot.mjs";

const BATCH = 100;
const DAILY_TOKENS = 200_000;

/** One person in a hundred is near their cap. */
function spend(i, date) {
  const [person, session] = [`bench:${i}`, `main:bench:default:direct:${i}`];
  const input = (i % 100 === 0 ? 0.8 * DAILY_TOKENS : 1000) + ((i * 7919) % 30_000);
  const usage = { ...makeUsage({ input, output: 340 }), cost: { nanoUsd: input * 3000 } };
  const charge = { tokens: usage.total, usd: usage.cost.nanoUsd, estimates: 0 };
  return [
    ...enterPerson(person, { name: `Person ${i}` }),
    noteChat(person, { session, account: "bench:default", chat: String(i) }),
    ...bookCalls([{ model: "demo/offline", usage }], { session, sender: person, agent: "main", cause: "chat", date }),
    ...chargeMeters([{ scope: "sender", id: person }], date, charge),
  ];
}

/** A bot that is open to anyone, and at which this many strangers have spent today. `ask` waits for a directive's reply. */
export async function startSpendingBot(spenders, backend) {
  const date = localDate(Date.now(), "UTC");
  async function fill(store) {
    for (let from = 0; from < spenders; from += BATCH) {
      await store.commit({ changes: Array.from({ length: BATCH }, (_, i) => spend(from + i, date)).flat() });
    }
  }
  let onReply;
  const { channel, say } = benchChannel({ pacing: false, dmPolicy: "open" }, () => onReply());
  const bot = await startBotAfter(fill, backend, {
    channels: [channel],
    agents: { defaults: { userTimezone: "UTC" } },
    budgets: { stranger: { daily: { tokens: DAILY_TOKENS } } },
    commands: { ownerAllowFrom: ["bench:owner"] },
  });
  const ask = () =>
    new Promise((resolve) => {
      onReply = resolve;
      say("owner", "/verbose off");
    });
  return { ...bot, ask };
}
