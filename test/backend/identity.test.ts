import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { expect, onTestFinished, test, vi } from "vitest";
import { openBackend } from "../../src/storage/open.js";
import { runCli, spawnCli, spawnIn } from "../support/cli.js";
import { freePort, startRedis } from "../support/redis.js";
import { latch, scratchFolder } from "../support/scratch.js";
import { createWorld, merge, OWNER } from "../support/world.js";

const STOCK = ["redis-server", "--save", ""];
const REMEDY = /natter restore.*--fresh/;
const append = (value) => ({ changes: [{ op: "append", log: "l", values: [value] }] });

function opener(redisUrl, stateDir = scratchFolder()) {
  return async ({ queue, ...options } = {}) => {
    const log = { debug() {}, info: vi.fn(), warn() {}, error: vi.fn() };
    const config = { queue: { redisUrl, prefix: "natter", allowNoAppendOnly: true, ...queue } };
    const backend = await openBackend({ stateDir, config }, { log, exclusive: true, ...options });
    let closed;
    const close = () => (closed ??= backend.close());
    onTestFinished(close);
    return { ...backend, close, log };
  };
}

async function restart(redis) {
  await redis.kill();
  await redis.start();
}

test("a bot whose Redis comes back empty stops, starts no more, and goes on after a restore or afresh", async () => {
  const redis = await startRedis([], STOCK);
  const base = await createWorld();
  const world = { ...base, config: merge(base.config, { queue: { redisUrl: redis.url, allowNoAppendOnly: true } }) };
  const { telegram, shown } = world;
  const first = spawnIn(world, ["start"]);
  telegram.say(OWNER, "one");
  await expect.poll(() => shown()).toEqual(["echo: one"]);
  expect(await spawnIn(world, ["backup", "bot.gz"]).ended).toMatchObject({ code: 0 });

  await restart(redis);
  expect(await first.ended).toMatchObject({ code: 1, stderr: expect.not.stringContaining("carrying on") });
  expect(first.logged("error")).toContainEqual(expect.stringMatching(/^Redis is empty.*natter restore.*--fresh/));
  telegram.say(OWNER, "two");
  expect(await spawnIn(world, ["start"]).ended).toMatchObject({ code: 1, stderr: expect.stringMatching(REMEDY) });

  expect(await spawnIn(world, ["restore", "bot.gz", "--replace"]).ended).toMatchObject({ code: 0 });
  const second = spawnIn(world, ["start"]);
  await expect.poll(() => shown().at(-1)).toBe("echo: two");
  expect(JSON.stringify(world.model.requests.at(-1).body.messages)).toContain("echo: one");
  await second.signal("SIGTERM");

  await restart(redis);
  spawnIn(world, ["start", "--fresh"]);
  telegram.say(OWNER, "three");
  await expect.poll(() => shown().at(-1)).toBe("echo: three");
});

test("nothing is read from or written to a Redis that came back empty", async () => {
  const redis = await startRedis([], STOCK);
  const { store, continuity } = await opener(redis.url)();
  await store.commit(append("before"));
  await redis.kill();
  const ended = vi.fn();
  for (const call of [store.range("l"), store.commit(append("during"))]) call.then(ended, ended);

  await redis.start();
  expect((await continuity.lost).message).toMatch(REMEDY);
  await expect
    .poll(() => redis.ask("info", "commandstats"))
    .toMatch(/cmdstat_hmget.*cmdstat_lrange|cmdstat_lrange.*cmdstat_hmget/s);
  expect([redis.ask("exists", "natter:log:l", "natter:record:meta"), ended.mock.calls]).toEqual(["0", []]);
});

test("a Redis that is flushed, with no connection lost, is noticed at the next write", async () => {
  const redis = await startRedis();
  const { store, continuity } = await opener(redis.url)();
  redis.ask("flushall");
  store.commit(append("after")).catch(() => {});
  expect((await continuity.lost).message).toContain("Redis is empty");
  expect(redis.ask("exists", "natter:log:l")).toBe("0");
});

test("a Redis that goes back to an older snapshot is noticed, running and at a start", async () => {
  const redis = await startRedis([], STOCK);
  const open = opener(redis.url);
  for (const checkpoint of ["1", "2"]) {
    const { store, close } = await open();
    await expect.poll(async () => (await store.get("meta")).checkpoint).toBe(checkpoint);
    await store.commit(append(checkpoint));
    await close();
    if (checkpoint === "1") redis.ask("save");
  }

  const running = await open();
  await restart(redis);
  expect((await running.continuity.lost).message).toContain("older copy");
  await running.close();
  await expect(open()).rejects.toThrow("older copy");
  await (await open({ fresh: true })).close();
  expect(await (await open()).store.range("l")).toEqual(["1"]);
});

test("a Redis that has lost only its latest writes is used again, and the loss is logged once", async () => {
  const redis = await startRedis([], STOCK);
  const { store, log } = await opener(redis.url)();
  const losses = () => log.error.mock.calls.filter(([{ code }]) => code === "redis_lost_writes");
  await store.commit(append("kept"));
  redis.ask("save");
  await restart(redis);
  await store.commit(append("lost"));
  expect(losses()).toEqual([]);

  await restart(redis);
  expect(await Promise.all(["a", "b"].map((value) => store.commit(append(value))))).toEqual([true, true]);
  expect(await store.range("l")).toEqual(["kept", "a", "b"]);
  expect(losses()).toHaveLength(1);
});

test("old data is not converted under an older bot, and keeps older bots out, but no new one, while it is", async () => {
  const redis = await startRedis();
  redis.ask("hset", "natter:record:meta", "format", "1");
  const open = opener(redis.url);
  // This is how 0.2.0 shows that it runs, and it does not start while somebody subscribes to the channel of rewrites.
  const older = new Redis(redis.url);
  onTestFinished(() => older.disconnect());
  await older.subscribe("natter:run:0");
  const rewrites = () => redis.ask("pubsub", "numsub", "natter:rewrite:0").split("\n")[1];

  const converted = latch();
  const migrate = vi.fn(() => converted);
  for (const exclusive of [true, false]) {
    await expect(open({ exclusive, migrate })).rejects.toThrow(
      "An older Natter is running on this Redis (processes: 1)",
    );
  }
  expect(migrate).not.toHaveBeenCalled();

  await older.unsubscribe();
  const first = open({ migrate });
  await expect.poll(() => migrate.mock.calls).toHaveLength(1);
  const second = open({ migrate });
  await expect.poll(() => migrate.mock.calls).toHaveLength(2);
  expect(rewrites()).toBe("2");
  converted.open();
  await Promise.all([first, second]);
  expect(rewrites()).toBe("0");
});

test("a Redis that comes back whole is used again", async () => {
  const redis = await startRedis();
  const { store, log } = await opener(redis.url)();
  await store.commit(append("before"));
  await restart(redis);
  expect(await store.range("l")).toEqual(["before"]);
  await expect.poll(() => log.info.mock.calls).toEqual([["Redis is back; carrying on."]]);
});

test("neither a bot nor a command takes another bot's data, an empty prefix or no Redis for its own", async () => {
  const { url } = await startRedis();
  const stateDir = scratchFolder();
  const open = opener(url, stateDir);
  await Promise.all([open(), open(), open(), opener(url)({ queue: { prefix: "other" } })]);

  for (const exclusive of [true, false]) {
    await expect(open({ exclusive, queue: { prefix: "other" } })).rejects.toThrow("other data");
    await expect(open({ exclusive, queue: { prefix: "typo" } })).rejects.toThrow("Redis is empty");
    await expect(open({ exclusive, queue: { redisUrl: undefined } })).rejects.toThrow("Set REDIS_URL");
  }
  expect(existsSync(join(stateDir, "natter.db"))).toBe(false);
  await open();
});

test("a bot whose database is gone does not start empty, unless told to", async () => {
  const stateDir = scratchFolder();
  const open = opener(undefined, stateDir);
  await (await open()).close();
  for (const suffix of ["", "-wal", "-shm"]) rmSync(join(stateDir, `natter.db${suffix}`), { force: true });

  await expect(open()).rejects.toThrow(/natter.db, is gone.*natter restore.*--fresh/);
  await (await open({ fresh: true })).close();
  await open();
});

test("a Redis with no append-only file is refused, unless a key allows it or it is only looked into", async () => {
  const open = opener((await startRedis([], STOCK)).url);
  const queue = { allowNoAppendOnly: undefined };
  await expect(open({ queue })).rejects.toThrow(/no append-only file.*queue.allowNoAppendOnly/);
  await open({ queue, exclusive: false });
  await open();
});

test.each([
  ["-@scripting", "run Lua scripts"],
  ["-evalsha", "run EVALSHA"],
  ["-@list", "run RPUSH"],
  ["resetkeys ~other:*", "on the keys natter:*"],
  ["resetchannels", "channels"],
])("a user with %s is told what is missing", async (limit, complaint) => {
  const redis = await startRedis();
  redis.ask(...`acl setuser bot on >secret ~* &* +@all ${limit}`.split(" "));
  const open = opener(`redis://bot:secret@127.0.0.1:${redis.port}`);
  for (const exclusive of [true, false]) {
    const refusal = { name: "NatterError", code: "redis_forbids", message: expect.stringContaining(complaint) };
    await expect(open({ exclusive })).rejects.toMatchObject(refusal);
  }
});

test("a Redis in cluster mode is refused in a sentence", async () => {
  const redis = await startRedis(["--cluster-enabled", "yes", "--cluster-port", String(await freePort())]);
  const options = { cwd: scratchFolder(), env: { REDIS_URL: redis.url } };
  expect(await runCli(["backup", "bot.gz"], options)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^This Redis is in cluster mode[^\n]*\n$/),
  });
});

test("a start from another folder does not leave the state beside the configuration behind", async () => {
  const world = await createWorld();
  const [home, cwd] = [scratchFolder({ "natter.json": JSON.stringify(world.config) }), scratchFolder()];
  const [kept, empty] = [home, cwd].map((folder) => join(folder, ".natter"));
  const start = ["start", "--config", join(home, "natter.json")];
  const expectStart = async (args, options, stateDir) => {
    const bot = spawnCli(args, options);
    await expect
      .poll(() => bot.logged("info"))
      .toEqual(expect.arrayContaining([`The state folder is ${stateDir}.`, "Connected."]));
    await bot.signal("SIGTERM");
  };

  await expectStart(start, { cwd: home }, kept);
  for (const env of [{}, { NATTER_STATE_DIR: ".natter" }]) {
    const { code, stderr } = await runCli(start, { cwd, env });
    expect([code, stderr.includes(kept), stderr.includes(empty), existsSync(empty)]).toEqual([1, true, true, false]);
  }
  await expectStart([...start, "--state-dir", ".natter"], { cwd }, empty);
  await expectStart(start, { cwd }, empty);
});
