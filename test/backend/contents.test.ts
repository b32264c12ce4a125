import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openBackend } from "../../src/storage/open.js";
import { runCli } from "../support/cli.js";
import { startRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";
import { BACKENDS } from "../support/world.js";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const META = { op: "set", record: "meta", fields: { format: "1" } };
const numbers = (length) => Array.from({ length }, (_, i) => String(i));

async function open(redisUrl, prefix = "natter") {
  const place = { stateDir: scratchFolder(), config: { queue: { redisUrl, prefix } } };
  const backend = await openBackend(place, { log, exclusive: false });
  onTestFinished(() => backend.close());
  return backend;
}

async function gather(contents, meanwhile = () => {}) {
  const all = {};
  for await (const { kind, key, fields, values, members, expiresAtMs } of contents.read()) {
    const name = `${kind} ${key}`;
    all[name] = [...(all[name] ?? []), ...(values ?? members ?? [{ ...fields, expiresAtMs }])];
    await meanwhile(name);
  }
  return all;
}

describe.each(BACKENDS)("the contents of the %s backend", (kind) => {
  const openEmpty = async () => open(kind === "redis" ? (await startRedis()).url : undefined);

  test("keep apart names that differ only after a NUL", async () => {
    const { store, contents } = await openEmpty();
    const names = ["team", "team\0ann", "team\0bob"];
    await store.commit({
      changes: names.flatMap((name, score) => [
        { op: "set", record: name, fields: { name } },
        { op: "append", log: name, values: [name, name] },
        { op: "index", index: name, member: name, score },
      ]),
    });

    const all = await gather(contents);
    for (const [score, name] of names.entries()) {
      const read = await Promise.all([store.get(name), store.range(name), store.members(name)]);
      expect(read).toEqual([{ name }, [name, name], [name]]);
      const copied = ["record", "log", "index"].map((kind) => all[`${kind} ${name}`]);
      expect(copied).toEqual([[{ name }], [name, name], [[name, score]]]);
    }
  });

  test("hold a log and its start as of one instant, if it is trimmed meanwhile", async () => {
    const { store, contents } = await openEmpty();
    const logs = numbers(150);
    const trimAll = (before) => store.commit({ changes: logs.map((log) => ({ op: "trim", log, before })) });
    await store.commit({ changes: logs.map((log) => ({ op: "append", log, values: numbers(3) })) });
    await trimAll(1);

    const before = await gather(contents);
    let trimming;
    expect(await gather(contents, () => (trimming ??= trimAll(2)))).toEqual(before);
    expect([before["log 7"], await store.range("7")]).toEqual([["1", "2"], ["2"]]);
  });

  test("are read as they were at the start, whatever is written meanwhile", async () => {
    const { store, contents } = await openEmpty();
    const keys = numbers(300);
    await store.commit({
      changes: [
        ...keys.map((key) => ({ op: "set", record: key, fields: { n: key }, ttlMs: 600_000 })),
        { op: "append", log: "long", values: numbers(300) },
        { op: "append", log: "emptied", values: ["a"] },
        ...numbers(250).map((member) => ({ op: "index", index: "i", member, score: member / 8 })),
      ],
    });
    const before = await gather(contents);
    expect(before["log long"]).toEqual(numbers(300));
    expect(before["index i"]).toEqual(numbers(250).map((member) => [member, member / 8]));
    expect(before["record 7"]).toEqual([{ n: "7", expiresAtMs: expect.any(Number) }]);

    let round = 0;
    const churn = () => {
      round += 1;
      const doomed = round === 1 ? keys.slice(0, 150) : [];
      return store.commit({
        changes: [
          ...doomed.map((record) => ({ op: "delete", record })),
          { op: "set", record: String(299 - (round % 150)), fields: { n: "changed" }, ttlMs: 900_000 },
          { op: "set", record: `new ${round}`, fields: { n: "new" } },
          { op: "shift", log: "long", count: 1 },
          { op: "shift", log: "emptied", count: 1 },
          { op: "index", index: "i", member: `new ${round}`, score: -round },
        ],
      });
    };
    expect(await gather(contents, churn)).toEqual(before);
    expect((await gather(contents))["record new 1"]).toEqual([{ n: "new" }]);
  });

  test("are replaced whole, or not at all", async () => {
    const { store, contents } = await openEmpty();
    await store.commit({
      changes: [
        { op: "set", record: "r", fields: { a: "1" } },
        { op: "append", log: "l", values: ["a"] },
        { op: "index", index: "i", member: "a", score: 1 },
      ],
    });
    const before = await gather(contents);
    const brokenOff = (apply) => apply([META]).then(() => Promise.reject(new Error("broken off")));
    await expect(contents.replace(brokenOff)).rejects.toThrow("broken off");
    expect(await gather(contents)).toEqual(before);

    await contents.replace((apply) => apply([META, { op: "append", log: "l", values: ["b"] }]));
    expect(await gather(contents)).toEqual({ "record meta": [{ format: "1" }], "log l": ["b"] });
  });
});

test("two bots on one Redis neither read nor clear each other's data", async () => {
  const { url } = await startRedis();
  const [one, other] = [await open(url, "bot"), await open(url, "bot-2")];
  await other.store.commit({ changes: [{ op: "append", log: "l", values: ["a"] }] });

  expect(Object.keys(await gather(one.contents))).toEqual(["record meta"]);
  await one.contents.replace((apply) => apply([META]));
  expect(await other.store.range("l")).toEqual(["a"]);
});

test("a reading that a later one displaces fails, and does not go on with a mixed state", async () => {
  const { store, contents } = await open((await startRedis()).url);
  await store.commit({ changes: [{ op: "append", log: "l", values: numbers(250) }] });
  await expect(gather(contents, () => gather(contents))).rejects.toThrow("Another backup");
});

test("SQLite's contents are read whole, though garbage is collected on the way", async () => {
  const cwd = scratchFolder();
  const script = join(cwd, "read.mjs");
  // Optimized code lets go of whatever it will not use again, as it comes to do in a large store.
  const program = `
    import { setImmediate } from "node:timers/promises";
    import { setFlagsFromString } from "node:v8";
    import { runInNewContext } from "node:vm";
    import { openEmbedded } from "${new URL("../../dist/src/storage/embedded/index.js", import.meta.url)}";

    const { store, contents } = openEmbedded({ stateDir: "state" });
    await store.commit({ changes: [..."abcde"].map((record) => ({ op: "set", record, fields: { n: "1" } })) });
    for (const flag of ["--expose-gc", "--always-turbofan"]) setFlagsFromString(flag);
    for await (const { key } of contents.read()) {
      runInNewContext("gc")();
      await setImmediate();
      await store.commit({ changes: [{ op: "append", log: "l", values: [key] }] });
      process.stdout.write(key);
    }`;
  writeFileSync(script, program);
  expect(await runCli([], { cwd, script })).toMatchObject({ code: 0, stdout: "abcde" });
});
