// Whether a turn costs more as its session ages. Usage: node bench/long-session.mjs [turns] [window in tokens]
import { createBot } from "../dist/src/index.js";
import { benchChannel } from "./support/channel.mjs";
import { check, cpuMs, round } from "./support/measure.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const [turns = 5000, contextWindow = 32_000] = process.argv.slice(2).map(Number);
// The history grows and shrinks between compactions, so one turn says little. Each figure is of a hundred.
const SPAN = 100;
const ANSWER = "Here is an answer of an ordinary length. ".repeat(20);

let summaries = 0;
const provider = {
  id: "bench",
  describeModel: () => ({ contextWindow }),
  async call({ system, messages }) {
    const isSummary = system.startsWith("You summarize");
    if (isSummary) summaries += 1;
    // As any real adapter must.
    const tokens = JSON.stringify(messages).length / 4;
    if (tokens > 1.2 * contextWindow) throw new Error("The request outgrew the window.");

    const usesTool = !isSummary && messages.at(-1).role === "user" && messages.at(-1).text.endsWith("0");
    const toolCalls = usesTool ? [{ id: "1", name: "read", arguments: '{"path":"."}' }] : [];
    return { text: usesTool ? "" : ANSWER, reasoning: "", toolCalls, ending: "complete" };
  },
};

let answers = 0;
const { channel, say } = benchChannel({ allowFrom: ["*"], pacing: false }, ({ text }) => {
  if (text === ANSWER.trim()) answers += 1;
});

async function converse(id, count) {
  const samples = [];
  for (let i = 0; i < count; i += 1) {
    samples.push(await cpuMs(async () => (await say(id, `${"A question. ".repeat(10)}${i}`)).settled()));
  }
  return samples;
}

const config = { logging: { level: "error" }, budgets: { stranger: {} }, rateLimit: { guests: false } };
const options = { config, stateDir: scratchFolder(), env: {} };
const bot = createBot({ ...options, model: "bench/model", providers: [provider], channels: [channel] });
await bot.start();
await converse("warm-up", 500);
summaries = answers = 0;
const samples = await converse("long", turns);
await bot.stop();
if (answers !== turns) throw new Error(`Only ${answers} of ${turns} turns were answered.`);

const meanFrom = (from) => round(samples.slice(from, from + SPAN).reduce((sum, ms) => sum + ms) / SPAN, 2);
const [early, last] = [meanFrom(100 - SPAN / 2), meanFrom(turns - SPAN)];
const worst = Math.max(...Array.from({ length: Math.floor(turns / SPAN) }, (_, i) => meanFrom(i * SPAN)));
console.log(`${turns} turns, a window of ${contextWindow} tokens, ${summaries} summary calls`);
console.table({ "CPU ms a turn": { "around turn 100": early, "last hundred": last, "worst hundred": worst } });
check(last < 2 * early, "a turn costs more as its session ages");
