import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/base/time.js";
import { replanIfAhead } from "../../src/chat/schedule/clock-changes.js";
import { heartbeatId, loadSchedule, putSchedule } from "../../src/state/schedules/schedules.js";
import { acquireLease } from "../../src/storage/lease.js";
import { RedisClock } from "../../src/storage/redis/clock.js";
import { setUpAdapter } from "../channels/discord-support.js";
import { startBot } from "../support/bot.js";
import { shiftStoreClock, shiftWallClock, skipAhead } from "../support/clocks.js";
import { never } from "../support/scratch.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { storeOf } from "../usage/support.js";

const SET_BACK_MS = -10 * MINUTE_MS;
const beatingEvery = (every) => ({ agents: { defaults: { heartbeat: { every, prompt: "Anything new?" } } } });

describe.each(BACKENDS)("on the %s backend, after the clock is set back", (backend) => {
  test("a paced account goes on sending", async () => {
    const chat = await startBot({ backend, config: { channels: { telegram: { pacing: true } } } });
    await chat.say("one");
    shiftStoreClock(SET_BACK_MS);
    await chat.send("two");
    await expect.poll(chat.shown).toEqual(["echo: one", "echo: two"]);
  });

  test("an earlier /stop does not swallow tool bubbles", async () => {
    const chat = await startBot({ backend });
    chat.model.script.push({ after: never() });
    await chat.send("wait");
    await chat.untilModelIsAsked();
    await chat.say("/stop");
    shiftStoreClock(SET_BACK_MS);
    chat.model.script.push({ calls: [{ name: "read", input: { path: "." } }] }, { text: "Done." });
    expect(await chat.say("/v on go")).toEqual(["📖 Read: .", "Done."]);
  });

  test("a heartbeat waits no longer than its interval", async () => {
    const chat = await startBot({ backend, config: beatingEvery("30m") });
    const store = await storeOf(chat);
    const waitMs = async () => (await loadSchedule(store, heartbeatId("main")))?.dueAtMs - store.now();
    await expect.poll(waitMs).toBeGreaterThan(0);
    shiftStoreClock(-DAY_MS);
    await expect.poll(waitMs).toBeLessThanOrEqual(30 * MINUTE_MS);
  });
});

test("cron text is planned again only after a correction of hours, and a one-off job never", async () => {
  const store = await storeOf(await createWorld());
  const dueAtMs = store.now() + 400 * DAY_MS;
  async function isMoved(timing, aheadMs) {
    const schedule = { id: "a", task: { kind: "heartbeat" }, timing, dueAtMs, plannedAtMs: store.now() + aheadMs };
    await store.commit({ changes: putSchedule(schedule) });
    return (await replanIfAhead(store, schedule)).dueAtMs < dueAtMs;
  }
  const daily = { kind: "cron", cron: "0 9 * * *", timeZone: "UTC" };
  expect(await isMoved(daily, HOUR_MS)).toBe(false);
  expect(await isMoved(daily, DAY_MS)).toBe(true);
  expect(await isMoved({ kind: "once", atMs: dueAtMs }, DAY_MS)).toBe(false);
});

test("Discord takes calls after the clock is set back", async () => {
  const { channel, fake } = await setUpAdapter({ pacing: true });
  const type = () => channel.showTyping({ id: fake.open("direct") });
  await type();
  shiftWallClock(SET_BACK_MS);
  // More than the SDK allows in what it takes for one second.
  for (let i = 0; i < 60; i += 1) {
    shiftWallClock(100);
    await type();
  }
  expect(fake.http.calls.filter(({ route }) => route.endsWith("typing"))).toHaveLength(61);
});

describe("on Redis", () => {
  test.each([HOUR_MS, -HOUR_MS])("a process whose clock is %i ms off runs a heartbeat on time", async (offMs) => {
    const realMs = Date.now();
    shiftWallClock(offMs);
    const chat = await startBot({ backend: "redis", config: beatingEvery("30m") });
    const store = await storeOf(chat);
    const load = () => loadSchedule(store, heartbeatId("main"));
    await expect.poll(load).toBeDefined();
    const schedule = await load();
    expect(Math.round((schedule.dueAtMs - realMs) / (10 * MINUTE_MS))).toBe(3);

    await chat.stop();
    const dueAtMs = store.now() + 1500;
    await store.commit({ changes: putSchedule({ ...schedule, dueAtMs }) });
    await chat.restart();
    await expect.poll(async () => (await load()).dueAtMs).toBe(dueAtMs + 30 * MINUTE_MS);
  });

  test("a lease that nobody renews is taken over, however far off its expiry is", async () => {
    const store = await storeOf(await createWorld({ backend: "redis" }));
    const fields = { holder: "dead", renewal: "last" };
    await store.commit({ changes: [{ op: "set", record: "lease:a", fields, ttlMs: HOUR_MS }] });
    const { signal } = new AbortController();
    const lease = await acquireLease(store, "a", { signal, onWait: () => skipAhead(10_000) });
    await lease.release();
    expect(await store.get("lease:a")).toEqual({});
  });

  test("a lease that is being renewed is left alone", async () => {
    const store = await storeOf(await createWorld({ backend: "redis" }));
    const renew = (renewal) =>
      store.commit({ changes: [{ op: "set", record: "lease:a", fields: { holder: "alive", renewal } }] });
    await renew("0");
    const stopping = new AbortController();
    let waits = 0;
    const onWait = () => {
      skipAhead(10_000);
      void renew(String(++waits));
      if (waits === 4) stopping.abort();
    };
    await expect(acquireLease(store, "a", { signal: stopping.signal, onWait })).rejects.toThrow();
    expect(await store.get("lease:a")).toMatchObject({ holder: "alive" });
  });

  test("the clock follows the server's when that is set, and is not misled by a slow answer", async () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const server = { aheadMs: HOUR_MS, answersInMs: 0 };
    async function time() {
      const atMs = Date.now() + server.aheadMs;
      if (server.answersInMs) await new Promise((resolve) => setTimeout(resolve, server.answersInMs));
      return [Math.floor(atMs / 1000), (atMs % 1000) * 1000];
    }
    const clock = new RedisClock({ status: "ready", time });
    await clock.start();
    expect(clock.now() - Date.now()).toBe(HOUR_MS);

    server.answersInMs = 3000;
    await vi.advanceTimersByTimeAsync(9000);
    expect(clock.now() - Date.now()).toBe(HOUR_MS);

    Object.assign(server, { aheadMs: -HOUR_MS, answersInMs: 0 });
    await vi.advanceTimersByTimeAsync(5000);
    expect(clock.now() - Date.now()).toBe(-HOUR_MS);
  });
});
