import { expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { localDate } from "../../src/base/time.js";
import { capsOn } from "../../src/chat/budgets/caps.js";
import { readMeters } from "../../src/state/budgets/meters.js";
import { RESERVATION_LIFE_MS, reserve, settleAbandoned } from "../../src/state/budgets/reservations.js";
import { loadSession, saveProgress } from "../../src/state/sessions/session.js";
import { usageReport } from "../../src/state/usage/report.js";
import { isLongRun } from "../faults/cluster.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { skipAhead } from "../support/clocks.js";
import { latch, never } from "../support/scratch.js";
import { createWorld, MEMBER, OWNER } from "../support/world.js";
import { storeOf, timeZone } from "./support.js";

const date = localDate(Date.now(), timeZone);

async function startWorld(tokens, backend = "redis") {
  const budgets = { agent: { daily: { tokens } } };
  const defaults = {
    userTimezone: timeZone,
    maxConcurrent: 70,
    models: { "mock/smart": { params: { maxTokens: 1000 } } },
  };
  const config = { budgets, agents: { defaults }, channels: { telegram: { allowFrom: ["*"] } } };
  const world = await createWorld({ backend, config });
  const store = await storeOf(world);
  const caps = capsOn({ budgets: { ...budgets, people: {}, pools: {} }, hooks: {} }, { person: "", agentId: "main" });

  return {
    ...world,
    store,
    caps,
    meter: async () => (await readMeters(store, caps, date))[0],
    ledger: async () => (await usageReport({ store, timeZone }, { by: [], days: 1 })).total,
    async launch(role) {
      const run = spawnIn(world, ["start", "--role", role]);
      await expect.poll(() => run.logged("info").join("\n")).toMatch(/^(Ready|Connected)/m);
      return run;
    },
  };
}

test("200 turns at once on three workers stay under a shared cap, and use nearly all of it", async () => {
  const cap = 100_000;
  const world = await startWorld(cap);
  for (const role of ["channels", "worker", "worker", "worker"]) await world.launch(role);

  // No call ends before all 200 turns are running, and each uses every token that it is allowed.
  const everyoneIsIn = latch();
  let billed = 0;
  world.model.respond = ({ body }) => {
    billed += 250 + body.max_tokens;
    const usage = { prompt_tokens: 250, completion_tokens: body.max_tokens };
    return { text: "Hi.", usage, after: everyoneIsIn };
  };
  const people = Array.from({ length: 200 }, (_, i) => 100 + i);
  for (const person of people) world.telegram.say(person, "hi");
  await expect.poll(() => world.redis.ask("LLEN", "natter:queue:sessions:active"), { interval: 100 }).toBe("200");
  await expect.poll(async () => (await world.meter()).held).toBeGreaterThan(0.95 * cap);
  everyoneIsIn.open();

  const endings = () => people.flatMap((person) => world.shown(person).filter((text) => text !== en.turn.retrying));
  await expect.poll(() => endings().length, { interval: 100 }).toBe(200);
  expect(new Set(endings())).toEqual(new Set(["Hi.", en.failure.shared_daily_budget]));
  expect(billed).toBeLessThanOrEqual(cap);
  expect(billed).toBeGreaterThan(0.98 * cap);
  expect([await world.meter(), await world.ledger()]).toMatchObject([{ spent: billed, held: 0 }, { total: billed }]);
  await expect.poll(() => world.shown(OWNER)).toEqual([expect.stringContaining("the agent main is running out")]);
});

test("a killed worker's reservation counts in full, and the next worker has the room", async () => {
  // There is room for one reservation, and not for two.
  const world = await startWorld(3400);
  await world.launch("channels");
  const doomed = await world.launch("worker");
  world.model.script.push({ after: never() });
  world.telegram.say(MEMBER, "hi");
  await expect.poll(() => world.model.requests.length).toBe(1);
  await doomed.signal("SIGKILL");

  await settleAbandoned(world.store);
  const { held } = await world.meter();
  expect(held).toBeGreaterThan(1700);
  // The long run leaves it to the next worker, in real time.
  if (!isLongRun) {
    skipAhead(RESERVATION_LIFE_MS);
    await settleAbandoned(world.store);
  }

  world.model.respond = () => ({ text: "Hi.", usage: { prompt_tokens: 9, completion_tokens: 1 } });
  await world.launch("worker");
  await expect.poll(() => world.shown(MEMBER), { timeout: 90_000 }).toContain("Hi.");
  expect(await world.meter()).toMatchObject({ held: 0, spent: held + 10, isEstimate: true });
  expect(await world.ledger()).toMatchObject({ calls: 2, unknownCalls: 1, total: 10 });
  expect(await world.store.members("reservations")).toEqual([]);
}, 120_000);

test("a worker that loses its session still enters the call that it paid for", async () => {
  const chat = await startBot({ config: { agents: { defaults: { userTimezone: timeZone } } } });
  const release = latch();
  chat.model.script.push({ after: release, text: "Too late." });
  await chat.send("one");
  await chat.untilModelIsAsked();

  const store = await storeOf(chat);
  const [key] = await store.members("sessions");
  await store.commit({ changes: [saveProgress(key, "another worker's", (await loadSession(store, key)).progress)] });
  release.open();
  await chat.say("two");
  expect((await chat.say("/usage cost"))[0]).toContain("Today: $0.0261 · 4.6k tokens in 3 calls");
});

test("a reservation lasts while it is renewed, and one that lapsed counts in full until its worker reports", async () => {
  const { store, caps, meter } = await startWorld(1000, "embedded");
  const charge = (tokens, estimates) => ({ tokens, usd: 0, estimates });
  const terms = {
    payers: [caps[0].payer],
    booking: { session: "s", sender: "p", agent: "main", cause: "chat", date },
    model: "a/b",
    amounts: { tokens: 600, usd: 0 },
  };
  const reservation = await reserve(store, caps, terms);
  expect(await reserve(store, caps, terms)).toBeUndefined();

  for (let i = 0; i < 3; i += 1) {
    skipAhead(RESERVATION_LIFE_MS / 2);
    await settleAbandoned(store);
    await reservation.renew();
  }
  expect(await meter()).toMatchObject({ held: 600, spent: 0 });

  skipAhead(RESERVATION_LIFE_MS);
  await Promise.all([settleAbandoned(store), settleAbandoned(store)]);
  await reservation.renew();
  expect(await meter()).toMatchObject({ held: 0, spent: 600, isEstimate: true });
  await reservation.settle(charge(250, 0));
  expect([await meter(), await store.members("reservations")]).toMatchObject([
    { held: 0, spent: 250, isEstimate: false },
    [],
  ]);
});
