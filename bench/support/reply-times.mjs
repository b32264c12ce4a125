import { setTimeout as sleep } from "node:timers/promises";
import { quantile, round, wallMs } from "./measure.mjs";

/** One person's reply times, in a conversation that is kept short. `ask` comes from `Screens`. */
export async function replyTimes(ask, person, turns) {
  const samples = [];
  for (let i = 0; i < turns; i += 1) {
    await sleep(23);
    if (i % 10 === 0) await ask(person, "/new", /new conversation/);
    samples.push(await wallMs(() => ask(person, "Hello")));
  }
  return { "median ms": round(quantile(samples, 0.5)), "p99 ms": round(quantile(samples, 0.99)) };
}
