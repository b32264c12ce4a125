// Whether a turn costs more as its session ages. Usage: node bench/long-session.mjs [turns] [window in tokens]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createBot } from "../dist/src/index.js";
import { benchChannel } from "./support/channel.mjs";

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
    const [startMs, cpu] = [performance.now(), process.cpuUsage()];
    const text = `${"A question. ".repeat(10)}${i}`;
    await (await say(id, text)).settled();
    const { user, system } = process.cpuUsage(cpu);
    samples.push({ wallMs: performance.now() - startMs, cpuMs: (user + system) / 1000 });
  }
  return samples;
}

const stateDir = mkdtempSync(join(tmpdir(), "natter-bench-"));
const config = { logging: { level: "error" }, gateway: { port: 0 } };
const bot = createBot({ model: "bench/model", providers: [provider], channels: [channel], config, stateDir, env: {} });
try {
  await bot.start();
  await converse("warm-up", 500);
  summaries = answers = 0;
  const samples = await converse("long", turns);
  if (answers !== turns) throw new Error(`Only ${answers} of ${turns} turns were answered.`);

  const mean = (from, key) => samples.slice(from, from + SPAN).reduce((sum, sample) => sum + sample[key], 0) / SPAN;
  const spans = Array.from({ length: Math.floor(turns / SPAN) }, (_, i) => i * SPAN);
  const row = (key) => {
    const [early, last] = [mean(100 - SPAN / 2, key), mean(turns - SPAN, key)];
    const worst = Math.max(...spans.map((from) => mean(from, key)));
    const figures = { "around turn 100": early, last, ratio: last / early, "worst hundred": worst };
    return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(2))]));
  };
  console.log(`${turns} turns, a window of ${contextWindow} tokens, ${summaries} summary calls`);
  console.table({ "CPU ms a turn": row("cpuMs"), "wall ms a turn": row("wallMs") });
} finally {
  await bot.stop();
  rmSync(stateDir, { recursive: true });
}
