// One process of the fault suite. It notes each tool run and each send in a journal, which outlives it.
import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createBot, defineTool } from "natter";
import { telegram } from "natter/telegram";
import { z } from "zod";
import { runUntilStopped } from "../../dist/src/cli/lifetime.js";

const { channels, ...config } = JSON.parse(readFileSync("config.json", "utf8"));
const note = (entry) => appendFileSync("journal.jsonl", `${JSON.stringify({ ...entry, pid: process.pid })}\n`);

const charge = defineTool({
  name: "charge",
  description: "Must not run twice.",
  input: z.object({ order: z.string() }),
  async run({ order }) {
    note({ charged: order });
    await sleep(150);
    return order;
  },
});

// Sends share a signal for as long as the process holds the lease.
const terms = new WeakMap();
const channel = telegram(channels.telegram);
async function send(message) {
  if (!terms.has(message.signal)) terms.set(message.signal, randomUUID());
  note({ sent: message.id, chat: message.conversation.id, term: terms.get(message.signal) });
  const result = await channel.send(message);
  // A real platform's answer takes a while to come back, and that is when a fault leaves a send's outcome unknown.
  await sleep(50);
  return result;
}

const role = process.argv[2];
await runUntilStopped(createBot({ config, role, tools: [charge], channels: [{ ...channel, send }] }), { grace: 0.2 });
process.exit();
