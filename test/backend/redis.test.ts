import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { openBackend } from "../../src/backend/open.js";
import { freePort, startProxy, startRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";

async function open(redisUrl, { stateDir = scratchFolder(), fresh = false } = {}) {
  const log = { debug() {}, info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const place = { stateDir, config: { queue: { redisUrl, prefix: "natter" } } };
  const backend = await openBackend(place, { log, exclusive: true, fresh });
  onTestFinished(() => backend.close());
  return { ...backend, log };
}

const append = (value) => ({ changes: [{ op: "append", log: "l", values: [value] }] });

test("applies a commit once when its reply is lost and the client sends it again", async () => {
  const redis = await startRedis();
  let dropped = 0;
  const proxy = createServer((client) => {
    const server = connect(redis.port, "127.0.0.1");
    let swallow = false;
    client.on("data", (data) => {
      swallow ||= dropped === 0 && data.includes("lose-the-reply");
      server.write(data);
    });
    server.on("data", (data) => {
      if (!swallow) return client.write(data);
      dropped += 1;
      client.destroy();
    });
    client.on("close", () => server.destroy()).on("error", () => {});
    server.on("error", () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());

  const { store } = await open(`redis://127.0.0.1:${proxy.address().port}`);
  expect(await store.commit(append("lose-the-reply"))).toBe(true);
  expect(dropped).toBe(1);
  expect(await store.range("l")).toEqual(["lose-the-reply"]);
});

test("holds a commit while Redis is down, says so once, and carries on", async () => {
  const redis = await startRedis();
  const { store, log } = await open(redis.url);
  await store.commit(append("before"));
  await redis.kill();
  await expect.poll(() => log.error.mock.calls.length).toBe(1);

  const during = store.commit(append("during"));
  await redis.start();
  expect(await during).toBe(true);
  expect(await store.range("l")).toEqual(["before", "during"]);
  expect(log.error).toHaveBeenCalledExactlyOnceWith(expect.anything(), expect.stringContaining("Lost Redis"));
});

test("replaces connections that go silent, and ignores a commit that the old one delivers late", async () => {
  const redis = await startRedis();
  const network = await startProxy(redis);
  const [{ store, broadcast }, other] = [await open(network.url), await open(redis.url)];
  const heard = [];
  broadcast.subscribe((event) => heard.push(event));

  const deliverLate = network.silence();
  await store.commit(append("first"));
  await store.commit(append("second"));
  await deliverLate();
  expect(await store.range("l")).toEqual(["first", "second"]);
  await expect.poll(() => other.broadcast.publish({ type: "cancel" }) ?? heard.length).toBeGreaterThan(0);
});

test("a broadcast reaches another process", async () => {
  const { url } = await startRedis();
  const [one, other] = await Promise.all([open(url), open(url)]);
  const heard = [];
  other.broadcast.subscribe((event) => heard.push(event));
  one.broadcast.publish({ type: "cancel" });
  await expect.poll(() => heard).toEqual([{ type: "cancel" }]);
});

test("says why it cannot connect, without the password", async () => {
  const port = await freePort();
  await expect(open(`redis://:hunter2hunter2@127.0.0.1:${port}`)).rejects.toThrow(
    `Cannot use Redis at 127.0.0.1:${port} (ECONNREFUSED). Start it, or correct REDIS_URL.`,
  );
  const locked = await startRedis(["--requirepass", "right"]);
  await expect(open(`redis://:wrong@127.0.0.1:${locked.port}`)).rejects.toThrow(/WRONGPASS/);
});

test("refuses a Redis that evicts, and warns of one that does not sync", async () => {
  const evicting = await startRedis(["--maxmemory-policy", "allkeys-lru"]);
  await expect(open(evicting.url)).rejects.toThrow(/allkeys-lru.*noeviction/);

  const [lax, durable] = [await startRedis(["--appendfsync", "everysec"]), await startRedis()];
  expect((await open(lax.url)).log.warn).toHaveBeenCalledWith(expect.stringContaining("--appendfsync always"));
  expect((await open(durable.url)).log.warn).not.toHaveBeenCalled();
});

test("does not start on an empty Redis beside existing conversations, unless told to", async () => {
  const stateDir = scratchFolder();
  await open(undefined, { stateDir });
  const { url } = await startRedis();

  await expect(open(url, { stateDir })).rejects.toThrow(/Redis is empty.*natter migrate.*--fresh/);
  await open(url, { stateDir, fresh: true });
  await open(url, { stateDir });
});
