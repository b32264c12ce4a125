import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { prepareSetup } from "../../src/app/setup/prepare.js";
import { writeBackup } from "../../src/cli/transfer/backup.js";
import { migrateData } from "../../src/cli/transfer/migrate.js";
import { restoreBackup } from "../../src/cli/transfer/restore.js";
import { readData, refill } from "../../src/cli/transfer/stores.js";
import { openBackend, openUnchecked } from "../../src/storage/open.js";
import { startRedis } from "../support/redis.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { BACKENDS } from "../support/world.js";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const AWKWARD = 'a:b %3A "quoted"\n\u2028 سلام 🙂';
const LONG_LOG = Array.from({ length: 1234 }, (_, i) => `${i} ${AWKWARD}`);

function placeAt(home, redisUrl, agents = { defaults: { workspace: "work" } }) {
  const config = { queue: { redisUrl }, agents };
  return {
    home,
    log,
    setup: prepareSetup({ config, plugins: [], channels: [], stateDir: join(home, "state"), home, env: {} }).value,
  };
}

const newPlace = async (kind) => placeAt(scratchFolder(), kind === "redis" ? (await startRedis()).url : undefined);

async function running({ setup }, work = () => {}) {
  const backend = await openBackend(setup, { log, exclusive: true });
  return Promise.resolve(work(backend)).finally(() => backend.close());
}

const commit = (place, ...changes) => running(place, ({ store }) => store.commit({ changes }));

const fill = (place) =>
  commit(
    place,
    { op: "set", record: AWKWARD, fields: { [AWKWARD]: AWKWARD, empty: "" } },
    { op: "set", record: "expiring", fields: { a: "1" }, ttlMs: 3_600_000 },
    { op: "set", record: "lease:telegram", fields: { holder: "gone" }, ttlMs: 3_600_000 },
    { op: "append", log: "l", values: ["shifted", ...LONG_LOG] },
    { op: "shift", log: "l", count: 1 },
    { op: "index", index: "i", member: "late", score: 1_800_000_000_000 },
    { op: "index", index: "i", member: "early", score: -0.5 },
  );

const expectFilled = (place) =>
  running(place, async (backend) => {
    const { store } = backend;
    expect(await store.get(AWKWARD)).toEqual({ [AWKWARD]: AWKWARD, empty: "" });
    expect(await store.range("l")).toEqual(LONG_LOG);
    expect(await store.members("i")).toEqual(["early", "late"]);
    expect(await store.get("lease:telegram")).toEqual({});

    const items = await itemsIn(backend);
    const minutesLeft = (items.find(({ key }) => key === "expiring").expiresAtMs - Date.now()) / 60_000;
    expect(Math.ceil(minutesLeft / 5)).toBeOneOf([12, 13]);
  });

async function itemsIn(backend) {
  const items = [];
  for await (const item of readData(backend)) items.push(item);
  return items;
}

describe("migrating", () => {
  async function bothSides() {
    const sqlite = await newPlace("embedded");
    await fill(sqlite);
    const server = await startRedis();
    return [sqlite, placeAt(sqlite.home, server.url), server];
  }

  test("takes everything but leases to Redis and back, and no bot starts on the copy left behind", async () => {
    const [sqlite, redis] = await bothSides();
    expect(await migrateData(redis, { to: "redis" })).toEqual({ record: 2, log: 1234, index: 2 });
    await expectFilled(redis);
    await expect(running(sqlite)).rejects.toThrow("moved to Redis");

    await commit(redis, { op: "append", log: "since", values: ["a"] });
    await migrateData(redis, { to: "sqlite" });
    await expectFilled(sqlite);
    expect(await running(sqlite, ({ store }) => store.range("since"))).toEqual(["a"]);
    await expect(running(redis)).rejects.toThrow("moved to SQLite");
  });

  test("overwrites only when told to, also when it is run twice", async () => {
    const [, redis] = await bothSides();
    await migrateData(redis, { to: "redis" });
    await commit(redis, { op: "append", log: "l", values: ["since"] });

    await expect(migrateData(redis, { to: "redis" })).rejects.toThrow("Redis already holds data");
    await migrateData(redis, { to: "redis", replace: true });
    await expectFilled(redis);
  });

  test("does not bring an unrelated Redis back over the only copy of the data", async () => {
    const [sqlite, redis] = await bothSides();
    await migrateData(redis, { to: "redis" });
    const other = await newPlace("redis");
    const mixedUp = placeAt(sqlite.home, other.setup.config.queue.redisUrl);

    await expect(migrateData(mixedUp, { to: "sqlite" })).rejects.toThrow("Redis holds no data");
    await running(other);
    await expect(migrateData(mixedUp, { to: "sqlite" })).rejects.toThrow("already holds data");
  });

  test("refuses to run beside a bot on either side, without Redis, or without a database", async () => {
    const [sqlite, redis] = await bothSides();
    const migrating = () => expect(migrateData(redis, { to: "redis" })).rejects;
    await running(sqlite, () => migrating().toThrow("already running"));
    const elsewhere = placeAt(scratchFolder(), redis.setup.config.queue.redisUrl);
    await running(elsewhere, () => migrating().toThrow("Stop all of them first"));

    await expect(migrateData(sqlite, { to: "redis" })).rejects.toThrow("Set REDIS_URL");
    await expect(migrateData(elsewhere, { to: "redis" })).rejects.toThrow("holds no data");
  });

  test("keeps bots away while it runs, leaves nothing if it is broken off, and can then be run again", async () => {
    const [, redis] = await bothSides();
    const target = await openUnchecked(redis.setup, { kind: "redis", log, use: "rewrite" });
    await expect(running(redis)).rejects.toThrow("is at work on this Redis");

    async function* brokenOff() {
      yield { kind: "log", key: "l", values: ["x".repeat(2 ** 20)] };
      throw new Error("broken off");
    }
    await expect(
      refill({ ...target, stateDir: redis.setup.stateDir }, brokenOff(), { meta: { id: "new" } }),
    ).rejects.toThrow("broken off");
    expect(await itemsIn(target)).toEqual([]);
    await target.close();

    await expect.poll(() => running(redis).catch(String)).toContain("Run `natter migrate`");
    await migrateData(redis, { to: "redis" });
    await expectFilled(redis);
  });

  test("finishes a migration that 0.2.0 left half done, on which no bot starts", async () => {
    const [, redis, server] = await bothSides();
    server.ask("hset", "natter:record:meta", "format", "1", "unfinished", "migrate");
    server.ask("rpush", "natter:log:l", "half");
    await expect(running(redis)).rejects.toThrow("`natter migrate` did not finish");
    await migrateData(redis, { to: "redis" });
    await expectFilled(redis);
  });

  test("and backing up both work on a Redis that is full", async () => {
    const [sqlite, redis, server] = await bothSides();
    await migrateData(redis, { to: "redis" });
    server.ask("config", "set", "maxmemory", "1");

    const { tally } = await writeBackup(redis, join(redis.home, "full.gz"));
    expect([tally, await migrateData(redis, { to: "sqlite" })]).toEqual(
      Array(2).fill({ record: 2, log: 1234, index: 2 }),
    );
    await expectFilled(sqlite);
    await expect(running(redis)).rejects.toThrow("moved to SQLite");
  });
});

describe("a Redis that cannot write to its disk", () => {
  async function failingRedis() {
    const server = await startRedis([], ["redis-server", "--appendonly", "yes", "--save", "3600 1"]);
    const place = placeAt(scratchFolder(), server.url);
    await fill(place);
    // No snapshot can be renamed over a folder.
    fs.mkdirSync(join(server.ask("config", "get", "dir").split("\n")[1], "dump.rdb"));
    server.ask("bgsave");
    await expect.poll(() => server.ask("ping")).toContain("MISCONF");
    return { server, place };
  }

  test("is backed up whole", async () => {
    const { place } = await failingRedis();
    const [file, elsewhere] = [join(place.home, "backup.gz"), await newPlace("embedded")];
    await writeBackup(place, file);
    await restoreBackup(elsewhere, file, {});
    await expectFilled(elsewhere);
  });

  test("is not moved from, and stays the bot's store", async () => {
    const { server, place } = await failingRedis();
    await expect(migrateData(place, { to: "sqlite" })).rejects.toThrow("MISCONF");
    server.ask("config", "set", "stop-writes-on-bgsave-error", "no");
    expect(await running(place, ({ store }) => store.range("l"))).toEqual(LONG_LOG);
  });

  test("gives no torn copy if it takes a write meanwhile", async () => {
    const { server, place } = await failingRedis();
    const { contents, close } = await openUnchecked(place.setup, { kind: "redis", use: "inspect", log });
    async function readWhileItRecovers() {
      for await (const _ of contents.read()) {
        server.ask("config", "set", "stop-writes-on-bgsave-error", "no");
        server.ask("hset", "natter:record:expiring", "a", "2");
      }
    }
    await expect(readWhileItRecovers().finally(close)).rejects.toThrow("take writes again");
  });
});

describe("a backup", () => {
  const FILES = {
    "work/SOUL.md": "Be kind.",
    "work/empty": "",
    [`state/spaces/${"سلام"}/notes/a.md`]: "private",
    "state/attachments/big.png": randomBytes(300_000),
  };

  async function backedUp(kind = "embedded") {
    const place = await newPlace(kind);
    await fill(place);
    writeFiles(place.home, FILES);
    fs.chmodSync(join(place.home, "work/SOUL.md"), 0o750);
    fs.symlinkSync(scratchFolder({ "outside.md": "not ours" }), join(place.home, "work/skills"));
    const file = join(place.home, "work/backup.gz");
    return { place, file, summary: await running(place, () => writeBackup(place, file)) };
  }

  const edited = (file, edit) => gzipSync(edit(gunzipSync(fs.readFileSync(file)).toString()));

  test.each([BACKENDS, BACKENDS.toReversed()])("of a running bot on %s is restored on %s", async (from, to) => {
    const { file, summary } = await backedUp(from);
    expect([summary.files, fs.statSync(file).mode & 0o777]).toEqual([5, 0o600]);

    const target = await newPlace(to);
    expect(await restoreBackup(target, file, {})).toEqual({ files: 5, tally: summary.tally });
    await expectFilled(target);
    for (const [name, content] of Object.entries(FILES)) {
      expect(fs.readFileSync(join(target.home, name)).equals(Buffer.from(content))).toBe(true);
    }
    expect(fs.statSync(join(target.home, "work/SOUL.md")).mode & 0o777).toBe(0o750);
    expect(fs.lstatSync(join(target.home, "work/skills")).isSymbolicLink()).toBe(true);
    expect(fs.readdirSync(join(target.home, "work")).sort()).toEqual(["SOUL.md", "empty", "skills"]);
  });

  test("that is damaged, cut, too new or leads out of its folders restores nothing", async () => {
    const { file } = await backedUp();
    const whole = fs.readFileSync(file);
    const flipped = (at) => whole.map((byte, i) => (i === at ? byte ^ 1 : byte));
    const cases = [
      ...[0, 10, whole.length >> 1, whole.length - 1].map((length) => [whole.subarray(0, length), "damaged"]),
      ...[200, whole.length >> 1, whole.length - 6].map((at) => [flipped(at), "damaged"]),
      ["some text", "not a backup"],
      [edited(file, (text) => text.replace('{"kind":"end"}\n', "")), "damaged"],
      [edited(file, (text) => text.replaceAll('"SOUL.md"', '"../SOUL.md"')), "damaged"],
      [edited(file, (text) => text.replace(/"format":\d+/, '"format":99')), "Upgrade Natter"],
      [edited(file, (text) => text.replaceAll("agent main", "agent other")), "agent other, which is not configured"],
    ];

    const target = await newPlace("embedded");
    for (const [bytes, complaint] of cases) {
      fs.writeFileSync(file, bytes);
      await expect(restoreBackup(target, file, { replace: true })).rejects.toThrow(complaint);
    }
    await expect(restoreBackup(target, `${file}.missing`, {})).rejects.toThrow("ENOENT");
    expect(fs.readdirSync(target.home)).toEqual([]);
  });

  test.each(BACKENDS)("on %s overwrites nothing unless told to, and never beside a bot", async (kind) => {
    const { place, file } = await backedUp(kind);
    await expect(writeBackup(place, file)).rejects.toThrow("already exists");
    await expect(restoreBackup(place, file, {})).rejects.toThrow("already holds data");
    writeFiles(place.home, { "work/SOUL.md": "Be brief." });
    await expect(restoreBackup(place, file, {})).rejects.toThrow("SOUL.md differs");
    await running(place, () => expect(restoreBackup(place, file, { replace: true })).rejects.toThrow("running"));

    await commit(place, { op: "append", log: "l", values: ["since"] });
    await restoreBackup(place, file, { replace: true });
    await expectFilled(place);
    expect(fs.readFileSync(join(place.home, "work/SOUL.md"), "utf8")).toBe("Be kind.");
  });

  test("is not written through a link", async () => {
    const { file } = await backedUp();
    const [target, outside] = [await newPlace("embedded"), scratchFolder()];
    fs.mkdirSync(target.setup.stateDir);
    fs.symlinkSync(outside, join(target.setup.stateDir, "spaces"));

    await expect(restoreBackup(target, file, { replace: true })).rejects.toThrow("Move it away");
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  test("holds each file once when the workspace and the state folder lie one inside the other", async () => {
    for (const agents of [{}, { defaults: { workspace: "." } }]) {
      const place = placeAt(
        scratchFolder({ "state/workspace/a.md": "a", "state/spaces/b.md": "b" }),
        undefined,
        agents,
      );
      await running(place);
      expect((await writeBackup(place, join(place.home, "backup.gz"))).files).toBe(2);
    }
  });
});

test("a trimmed log keeps its positions through a migration each way, a backup and a restore", async () => {
  const sqlite = await newPlace("embedded");
  const redis = placeAt(sqlite.home, (await startRedis()).url);
  await commit(
    sqlite,
    { op: "append", log: AWKWARD, values: LONG_LOG },
    { op: "trim", log: AWKWARD, before: 1000 },
    { op: "append", log: "emptied", values: ["0", "1"] },
    { op: "trim", log: "emptied", before: 2 },
  );
  const trimAndCheck = (context, before) =>
    running(context, async ({ store }) => {
      await store.commit({ changes: [{ op: "trim", log: AWKWARD, before }] });
      expect(await store.range(AWKWARD)).toEqual(LONG_LOG.slice(before));
      expect(await store.range(AWKWARD, { from: 1100, limit: 1 })).toEqual([LONG_LOG[1100]]);
      expect([await store.length(AWKWARD), await store.length("emptied")]).toEqual([LONG_LOG.length, 2]);
    });

  await migrateData(redis, { to: "redis" });
  await trimAndCheck(redis, 1001);
  await migrateData(redis, { to: "sqlite" });
  await trimAndCheck(sqlite, 1002);

  const file = join(scratchFolder(), "backup.gz");
  await writeBackup(sqlite, file);
  for (const kind of BACKENDS) {
    const target = await newPlace(kind);
    await restoreBackup(target, file, {});
    await trimAndCheck(target, 1003);
  }
});
