import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createBot } from "natter";
import { telegram } from "natter/telegram";
import { describe, expect, onTestFinished, test } from "vitest";
import { setUpBot } from "../../src/app/bot.js";
import { migrate } from "../../src/state/erasure/migration.js";
import { listPairings } from "../../src/state/pairing/pairing.js";
import { findPeople } from "../../src/state/people/people.js";
import { jobIdsOf, loadSchedules } from "../../src/state/schedules/schedules.js";
import { findSessions } from "../../src/state/sessions/directory.js";
import { readInbox } from "../../src/state/sessions/inbox.js";
import { sessionNamesKey, sessionsKey } from "../../src/state/sessions/keys.js";
import { loadSession } from "../../src/state/sessions/session.js";
import { openBackend } from "../../src/storage/open.js";
import { shiftStoreClock } from "../support/clocks.js";
import { readLines } from "../support/ledger.js";
import { startRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OWNER, STRANGER } from "../support/world.js";

// Written by a bot that was stopped in mid-work. If these tests fail, people's stored data would be misread too.
const FIXTURES = fileURLToPath(new URL("../fixtures/format-1", import.meta.url));
const log = { debug() {}, info() {}, warn() {}, error() {} };
const sessionOf = (id) => `main:telegram:default:direct:${id}`;

async function startRedisOnDump() {
  const dir = scratchFolder({ "dump.rdb": readFileSync(join(FIXTURES, "dump.rdb")) });
  return startRedis(["--dir", dir], ["redis-server", "--save", ""]);
}

async function worldOn(backend) {
  const redis = backend === "redis" ? await startRedisOnDump() : undefined;
  const world = await createWorld({
    config: {
      queue: { redisUrl: redis?.url, allowNoAppendOnly: true },
      agents: { defaults: { heartbeat: { every: 0 } } },
      channels: { telegram: { dmPolicy: "pairing" } },
    },
  });
  if (!redis) cpSync(join(FIXTURES, "state"), world.stateDir, { recursive: true });
  const { channels, ...config } = world.config;
  const logTo = { write() {} };
  return {
    ...world,
    options: { config, channels: [telegram(channels.telegram)], stateDir: world.stateDir, env: {}, logTo },
  };
}

describe.each(BACKENDS)("stored data on %s", (backend) => {
  test("holds its sessions, settings, waiting messages, pairing, job and ledger", async () => {
    const { options } = await worldOn(backend);
    const { store, close } = await openBackend(setUpBot(options), { log, exclusive: false });
    onTestFinished(close);

    expect(await store.members(sessionsKey())).toEqual([OWNER, MEMBER].map(sessionOf));
    expect((await loadSession(store, sessionOf(OWNER))).overrides).toEqual({ think: "high" });
    expect((await readInbox(store, sessionOf(OWNER))).map(({ text }) => text)).toEqual(["running", "waiting"]);
    expect(await listPairings(store)).toMatchObject([{ person: `telegram:${STRANGER}`, isOwner: false }]);
    expect(await loadSchedules(store, await jobIdsOf(store, `telegram:${OWNER}`))).toMatchObject([
      { task: { prompt: "Water the plants." }, timing: { kind: "once", atMs: Date.parse("2099-01-01T09:00Z") } },
    ]);
    const lines = await readLines(store, "2026-01-15");
    expect(lines.reduce((sum, { spend }) => sum + spend.nanoUsd, 0)).toBe(3 * (1200 * 3000 + 340 * 15_000));
  });

  test("is found by name and id once it is migrated", async () => {
    const { options } = await worldOn(backend);
    const opened = await openBackend(setUpBot(options), { log, exclusive: false });
    onTestFinished(opened.close);
    await migrate(opened);

    const { store } = opened;
    const search = (words) => ({ search: words, from: 0, limit: 10 });
    expect((await findSessions(store, search("user2"))).ids).toEqual([sessionOf(MEMBER)]);
    expect((await findPeople(store, search(`telegram:${STRANGER}`))).ids).toEqual([`telegram:${STRANGER}`]);
    expect(await store.members(sessionNamesKey())).toEqual([]);
  });

  test.each(["2026-01-15T12:05Z", "2060-01-01T00:00Z"])("lets a bot go on where it stopped, at %s", async (time) => {
    const world = await worldOn(backend);
    shiftStoreClock(Date.parse(time) - Date.now());
    const bot = createBot(world.options);
    onTestFinished(() => bot.stop());
    await bot.start();

    await expect.poll(() => world.shown(MEMBER)).toEqual(["echo: unsent"]);
    await expect.poll(() => world.shown(OWNER)).toEqual(["echo: running", "echo: waiting"]);
    const { messages, reasoning_effort } = world.model.requests.at(-1).body;
    expect(reasoning_effort).toBe("high");
    expect(messages.slice(1, 5)).toMatchObject([
      { role: "user", content: expect.stringContaining("Remind me of the plants.") },
      { role: "assistant", tool_calls: [{ function: { name: "schedule" } }] },
      { role: "tool", content: expect.stringContaining("2099-01-01") },
      { role: "assistant", content: "I will remind you." },
    ]);

    world.telegram.say(STRANGER, "still paired");
    await expect.poll(() => world.shown(STRANGER)).toEqual(["echo: still paired"]);
  });
});

test.each(["state/natter.db", "dump.rdb"])("%s holds no path, address or token", (name) => {
  const bytes = readFileSync(join(FIXTURES, name), "latin1");
  expect(bytes).toContain("Water the plants.");
  expect(bytes).not.toMatch(/natter-fixtures-|\/(tmp|home|Users)\/|127\.0\.0\.1|not-a-real-token/);
});
