import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { answersIn, audit } from "./audit.js";
import { isLongRun, startCluster } from "./cluster.js";
import { ALL_FAULTS, QUICK_FAULTS, seeded } from "./faults.js";

const SEED = Number(process.env.SEED ?? 20270102);
const FIRST_CHAT = 1000;

const SIZE = isLongRun
  ? { messages: 10_000, sessions: 500, rounds: 5, faults: ALL_FAULTS, gapMs: 2000, timeout: 30 * 60_000 }
  : { messages: 280, sessions: 20, rounds: 1, faults: QUICK_FAULTS, gapMs: 700, timeout: 180_000 };

/** Each round has every kind of fault once. A short run keeps the order in which they overlap most. */
function planFaults(random) {
  return Array.from({ length: SIZE.rounds }).flatMap(() =>
    Object.keys(SIZE.faults)
      .map((name) => ({ name, chance: random(), moment: random(), place: isLongRun ? random() : 0 }))
      .sort((a, b) => a.place - b.place),
  );
}

/** Each session gets its share of the messages, often several in a row. Every fourth message calls a tool. */
function planMessages(random) {
  const bursts = Array.from({ length: SIZE.messages / 2 }, (_, i) => [FIRST_CHAT + (i % SIZE.sessions), random()]);
  return bursts
    .sort((a, b) => a[1] - b[1])
    .flatMap(([chat]) => [chat, chat])
    .map((chat, i) => ({ chat, text: `${random() < 0.25 ? "order" : "message"} ${i}` }));
}

test(`faults lose, reorder and repeat nothing (seed ${SEED})`, { timeout: SIZE.timeout }, async () => {
  const random = seeded(SEED);
  const [faults, messages] = [planFaults(random), planMessages(random)];
  const cluster = await startCluster(["channels", "channels", "worker", "worker", "worker"]);
  cluster.model.respond = ({ said, body }) => ({
    after: sleep(random() * 400),
    ...(said.startsWith("order") && body.messages.at(-1).role === "user"
      ? { calls: [{ name: "charge", input: { order: said } }] }
      : { text: `echo: ${said}` }),
  });

  // Each fault comes at some moment within its own share of the traffic, so it always finds work under way.
  const written = new Map();
  const share = messages.length / faults.length;
  for (const [i, { name, chance, moment }] of faults.entries()) {
    const traffic = async () => {
      for (const { chat, text } of messages.slice(i * share, (i + 1) * share)) {
        written.set(chat, [...(written.get(chat) ?? []), text]);
        cluster.telegram.say(chat, text);
        await sleep((2 * SIZE.gapMs) / share);
      }
    };
    const fault = () => SIZE.faults[name](cluster, chance);
    await expect.poll(() => cluster.holders().length, { interval: 100, timeout: 60_000 }).toBeGreaterThan(0);
    await Promise.all([traffic(), sleep((0.5 + moment) * SIZE.gapMs).then(fault)]);
  }

  await Promise.all(cluster.everyone.map(({ thawed }) => thawed));
  const unanswered = () => [...written].filter(([chat, { length }]) => new Set(answersIn(cluster, chat)).size < length);
  // If this gives up, the audit says what is missing.
  await expect
    .poll(() => unanswered().length, { interval: 500, timeout: 90_000 })
    .toBe(0)
    .catch(() => {});

  const { wrongs, counts } = await audit(cluster, written);
  if (isLongRun) console.log({ seed: SEED, faults: faults.length, ...counts, ...wrongs });
  expect(Object.entries(wrongs).filter(([, wrong]) => (wrong.length ?? wrong) !== 0)).toEqual([]);
  expect(counts).toMatchObject({ messages: SIZE.messages, sessions: SIZE.sessions });
  expect(counts.toolRuns).toBeGreaterThan(0);
});
