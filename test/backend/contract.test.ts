import { copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { readKept } from "../../src/storage/backend.js";
import { openBackend } from "../../src/storage/open.js";
import { startRedis } from "../support/redis.js";
import { latch, scratchFolder } from "../support/scratch.js";
import { BACKENDS } from "../support/world.js";

const log = { debug() {}, info() {}, warn() {}, error() {} };

describe.each(BACKENDS)("the %s backend", (kind) => {
  async function open() {
    const redisUrl = kind === "redis" ? (await startRedis()).url : undefined;
    const place = { stateDir: scratchFolder(), config: { queue: { redisUrl, prefix: "natter" } } };
    let current;
    const reopen = async () => {
      await current?.close();
      current = undefined;
      current = await openBackend(place, { log, exclusive: true });
      return { ...current, reopen };
    };
    onTestFinished(() => current?.close());
    return reopen();
  }

  const set = (record, fields, ttlMs) => ({ op: "set", record, fields, ttlMs });

  test("sets, removes and adds to the fields of a record", async () => {
    const { store } = await open();
    await store.commit({ changes: [set("r", { a: "1", b: "2" }), set("gone", { a: "1" })] });
    await store.commit({
      changes: [
        set("r", { a: null, c: "" }),
        { op: "add", record: "r", amounts: { b: 5, d: -1, large: 2 ** 53 - 1 } },
        { op: "add", record: "r", amounts: { large: 2 } },
        { op: "delete", record: "gone" },
      ],
    });

    expect(await store.get("r")).toEqual({ b: "7", c: "", d: "-1", large: "9007199254740993" });
    expect(await store.get("gone")).toEqual({});
  });

  test("reads many records at once, each as it would be read alone", async () => {
    const { store } = await open();
    const awkward = { "": 'a "/\\\0\n', 1: "007", é: "سلام 👍", large: "9007199254740993" };
    await store.commit({ changes: [set("a", { n: "1" }), set("b\0c", awkward), set("lapsed", { n: "2" }, 1)] });
    await expect.poll(() => store.get("lapsed")).toEqual({});

    expect(await store.getMany(["b\0c", "none", "a", "lapsed", "a"])).toEqual([
      awkward,
      {},
      { n: "1" },
      {},
      { n: "1" },
    ]);
    expect(await store.getMany([])).toEqual([]);
  });

  test("takes more fields, values and guards in one batch than a script can pass to one command", async () => {
    const { store } = await open();
    const values = Array.from({ length: 9001 }, (_, i) => String(i));
    const fields = Object.fromEntries(values.map((value) => [`f${value}`, value]));
    await store.commit({ changes: [set("r", fields), { op: "append", log: "l", values }] });
    const guards = Object.entries(fields).map(([field, equals]) => ({ record: "r", field, equals }));

    expect(await store.get("r")).toEqual(fields);
    expect(await store.range("l")).toEqual(values);
    expect(await store.commit({ guards, changes: [] })).toBe(true);
    expect(await store.commit({ guards: [...guards, { record: "r", field: "f1", equals: "2" }], changes: [] })).toBe(
      false,
    );
  });

  test("shows each batch what those just before it did to a record", async () => {
    const { store } = await open();
    const ifField = (equals, change) =>
      store.commit({ guards: [{ record: "r", field: "a", equals }], changes: [change] });
    const applied = await Promise.all([
      ifField("", set("r", { wrong: "1" })),
      ifField(null, set("r", { a: "" })),
      ifField(null, set("r", { wrong: "1" })),
      ifField("", { op: "delete", record: "r" }),
      ifField(null, set("r", { b: "1" })),
    ]);

    expect(applied).toEqual([false, true, false, true, true]);
    expect(await store.get("r")).toEqual({ b: "1" });
  });

  test("keeps a log's positions when its start is trimmed", async () => {
    const first = await open();
    const append = (...values) => ({ op: "append", log: "l", values });
    const trim = (before) => ({ op: "trim", log: "l", before });
    await first.store.commit({ changes: [append("0", "1", "2", "3", "4"), trim(1), trim(2), trim(2), trim(1)] });
    const { store } = await first.reopen();

    expect(await store.length("l")).toBe(5);
    expect(await store.range("l")).toEqual(["2", "3", "4"]);
    expect(await store.range("l", { from: 2 })).toEqual(["2", "3", "4"]);
    expect(await store.range("l", { from: 3, limit: 1 })).toEqual(["3"]);
    expect(await store.range("l", { from: 5 })).toEqual([]);
    expect(await store.range("l", { from: 0, limit: 0 })).toEqual([]);
    await expect(store.range("l", { from: 1 })).rejects.toMatchObject({ start: 2 });
    expect(await readKept(store, "l", { from: 0, limit: 2 })).toEqual({ from: 2, values: [2, 3] });

    await store.commit({ changes: [trim(99)] });
    expect([await store.length("l"), await store.range("l")]).toEqual([5, []]);
    await store.commit({ changes: [append("5")] });
    expect([await store.length("l"), await store.range("l", { from: 5 })]).toEqual([6, ["5"]]);
  });

  test("overwrites a value at its position, and removes one from the middle of a queue", async () => {
    const { store } = await open();
    const overwrite = (position) => ({ op: "overwrite", log: "l", position, value: "x" });
    const fill = (log) => ({ op: "append", log, values: ["a", "b", "c", "b"] });
    await store.commit({ changes: [fill("l"), { op: "trim", log: "l", before: 1 }, ...[0, 2, 4].map(overwrite)] });
    expect([await store.length("l"), await store.range("l")]).toEqual([4, ["b", "x", "b"]]);

    const remove = (value) => ({ op: "remove", log: "q", value });
    await store.commit({ changes: [fill("q"), remove("b"), remove("none"), remove("a"), fill("q")] });
    expect([await store.length("q"), await store.range("q", { from: 1, limit: 2 })]).toEqual([6, ["b", "a"]]);
  });

  test("applies nothing when a guard does not hold", async () => {
    const { store } = await open();
    await store.commit({ changes: [set("r", { token: "a", empty: "" })] });
    const attempt = (field, equals) =>
      store.commit({
        guards: [{ record: "r", field, equals }],
        changes: [{ op: "append", log: "l", values: [field] }],
      });

    expect(
      await Promise.all([attempt("token", "b"), attempt("token", null), attempt("empty", null), attempt("x", "")]),
    ).toEqual([false, false, false, false]);
    expect(await Promise.all([attempt("token", "a"), attempt("absent", null), attempt("empty", "")])).toEqual([
      true,
      true,
      true,
    ]);
    expect(await store.range("l")).toEqual(["token", "absent", "empty"]);
  });

  test("lets exactly one of many rivals pass the same guard", async () => {
    const { store } = await open();
    const claims = Array.from({ length: 50 }, (_, i) =>
      store.commit({ guards: [{ record: "r", field: "by", equals: null }], changes: [set("r", { by: String(i) })] }),
    );
    expect((await Promise.all(claims)).filter(Boolean)).toHaveLength(1);
  });

  test("lets rivals pass a cap on a sum for as long as there is room", async () => {
    const { store } = await open();
    const spent = 10 ** 15;
    await store.commit({ changes: [{ op: "add", record: "r", amounts: { spent, other: 99 } }] });
    const claim = (record, atMost) =>
      store.commit({
        guards: [{ record, sumOf: ["spent", "held"], atMost }],
        changes: [{ op: "add", record, amounts: { held: 3 } }],
      });

    const claims = await Promise.all(Array.from({ length: 50 }, () => claim("r", spent + 27)));
    expect([claims.filter(Boolean).length, (await store.get("r")).held]).toEqual([10, "30"]);
    expect([await claim("absent", -1), await claim("absent", 0)]).toEqual([false, true]);
  });

  test("reads a log by position, also after its head is dropped", async () => {
    const { store } = await open();
    await store.commit({ changes: [{ op: "append", log: "l", values: ["a", "b", "c", "d"] }] });
    expect(await store.range("l", { from: 1, limit: 2 })).toEqual(["b", "c"]);
    expect(await store.range("l", { from: 4 })).toEqual([]);
    expect(await store.range("l", { limit: 0 })).toEqual([]);

    await store.commit({ changes: [{ op: "shift", log: "l", count: 3 }] });
    await store.commit({ changes: [{ op: "append", log: "l", values: ["e"] }] });
    expect(await store.range("l", { from: 1 })).toEqual(["e"]);

    await store.commit({ changes: [{ op: "shift", log: "l", count: 9 }] });
    expect(await store.range("l")).toEqual([]);
  });

  test("orders an index by score, and keeps a member while its log has something", async () => {
    const { store } = await open();
    const index = (member, score) => ({ op: "index", index: "i", member, score });
    const unindex = { op: "unindex", index: "i", member: "a", ifEmpty: "l" };
    await store.commit({ changes: [index("a", 1), index("b", 2), index("c", 3), index("a", Date.now())] });
    expect(await store.members("i", { from: 1, limit: 5 })).toEqual(["c", "a"]);

    await store.commit({ changes: [{ op: "append", log: "l", values: ["x"] }, unindex] });
    expect(await store.members("i")).toEqual(["b", "c", "a"]);
    await store.commit({ changes: [{ op: "shift", log: "l", count: 1 }, unindex] });
    expect(await store.members("i")).toEqual(["b", "c"]);
  });

  test("forgets a record when its time is up", async () => {
    const { store } = await open();
    await store.commit({
      changes: [set("brief", { a: "1" }, 20), set("brief", { b: "2" }), set("long", { a: "1" }, 1e6)],
    });
    await expect.poll(() => store.get("brief")).toEqual({});

    await store.commit({ changes: [set("brief", { c: "3" })] });
    expect(await store.get("brief")).toEqual({ c: "3" });
    expect(await store.get("long")).toEqual({ a: "1" });
  });

  test("keeps any text and a large batch across a restart", async () => {
    const { store, reopen } = await open();
    const odd = ["", "سلام 👩‍👩‍👧", "a'b\"c\\\n", "GUARD", "x".repeat(2_000_000)];
    const values = [...odd, ...Array.from({ length: 10_000 }, (_, i) => String(i))];
    await store.commit({ changes: [{ op: "append", log: "l: *", values }] });
    expect(await (await reopen()).store.range("l: *")).toEqual(values);
  });

  test("refuses data of a newer format", async () => {
    const { store, reopen } = await open();
    expect((await store.get("meta")).format).toBe("2");
    await store.commit({ changes: [set("meta", { format: "99" })] });
    await expect(reopen()).rejects.toThrow(/format 99.*Upgrade Natter/);
  });

  test("drains a session once more if it is woken during a drain, and never twice at once", async () => {
    const { queue } = await open();
    const release = latch();
    const events = [];
    await queue.wake("a:1");
    queue.work(async (session) => {
      events.push(`start ${session}`);
      await release;
      events.push(`end ${session}`);
    }, 8);

    await expect.poll(() => events).toEqual(["start a:1"]);
    await Promise.all([queue.wake("a:1"), queue.wake("a:1"), queue.wake("42")]);
    await expect.poll(() => events).toEqual(["start a:1", "start 42"]);
    release.open();
    await expect
      .poll(() => events.filter((event) => event.endsWith("a:1")))
      .toEqual(["start a:1", "end a:1", "start a:1", "end a:1"]);
  });

  test("runs no more drains at once than it was given slots", async () => {
    const { queue } = await open();
    const seen = { running: 0, most: 0, done: 0 };
    queue.work(async () => {
      seen.most = Math.max(seen.most, ++seen.running);
      await sleep(5);
      seen.running -= 1;
      seen.done += 1;
    }, 3);

    await Promise.all(Array.from({ length: 30 }, (_, i) => queue.wake(`s${i}`)));
    await expect.poll(() => seen.done).toBe(30);
    expect(seen.most).toBeLessThanOrEqual(3);
  });

  test("delivers a broadcast to its own process once", async () => {
    const { broadcast, store } = await open();
    const heard = [];
    broadcast.subscribe((event) => heard.push(event));
    broadcast.publish({ n: 1 });
    await store.commit({ changes: [] });
    broadcast.publish({ n: 2 });
    expect(heard).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test("ends one subscription to the broadcast, and keeps the others", async () => {
    const { broadcast } = await open();
    const heard = [];
    const listener = (event) => heard.push(event);
    const unsubscribe = broadcast.subscribe(listener);
    broadcast.subscribe(listener);
    broadcast.publish({ n: 1 });
    unsubscribe();
    unsubscribe();
    broadcast.publish({ n: 2 });
    expect(heard).toEqual([{ n: 1 }, { n: 1 }, { n: 2 }]);
  });
});

test("after a stop, the database file alone holds everything", async () => {
  const open = (stateDir) => openBackend({ stateDir, config: { queue: {} } }, { log, exclusive: true });
  const [original, copy] = [scratchFolder(), scratchFolder()];
  const backend = await open(original);
  await backend.store.commit({ changes: [{ op: "append", log: "l", values: ["kept"] }] });
  await backend.close();

  copyFileSync(join(original, "natter.db"), join(copy, "natter.db"));
  const reopened = await open(copy);
  onTestFinished(reopened.close);
  expect(await reopened.store.range("l")).toEqual(["kept"]);
});

test("the write-ahead log gives back the room that a large write took", async () => {
  const stateDir = scratchFolder();
  const { store, close } = await openBackend({ stateDir, config: { queue: {} } }, { log, exclusive: true });
  onTestFinished(close);
  for (const value of ["x".repeat(12 << 20), "small"]) {
    await store.commit({ changes: [{ op: "append", log: "l", values: [value] }] });
  }
  expect(statSync(join(stateDir, "natter.db-wal")).size).toBeLessThanOrEqual(8 << 20);
});
