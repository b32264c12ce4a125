import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { Redis } from "ioredis";
import { expect, onTestFinished, test, vi } from "vitest";
import { openBackend } from "../../src/storage/open.js";
import { dropWhenSilent } from "../../src/storage/redis/watchdog.js";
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

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** An address that leads each new connection to `route.to`, or while that is unset, turns it away. */
async function startRoute(to) {
  const route = { to, turnedAway: 0 };
  const server = createServer((client) => {
    client.on("error", () => {});
    if (!route.to) return (route.turnedAway += 1) && client.destroy();
    const redis = connect(route.to.port, "127.0.0.1").on("error", () => client.destroy());
    client.pipe(redis).pipe(client);
  });
  return Object.assign(route, { url: `redis://127.0.0.1:${await listen(server)}` });
}

/** Gives a second Redis what a replica of the first would have of a store that holds nothing yet. */
function replicate(from, to) {
  to.ask("hset", "natter:record:meta", ...from.ask("hgetall", "natter:record:meta").split("\n"));
}

function drainedBy(queue) {
  const drained = [];
  queue.work(async (session) => void drained.push(session), 2);
  return drained;
}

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

  const { store } = await open(`redis://127.0.0.1:${await listen(proxy)}`);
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

test("gives a large command time to arrive before it takes the connection for silent", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const stream = { bytesRead: 0, writableLength: 10_000_000, destroy: vi.fn() };
  dropWhenSilent({ status: "ready", stream, ping: async () => {} });

  vi.advanceTimersByTime(30_000);
  stream.writableLength = 0;
  vi.advanceTimersByTime(10_000);
  expect(stream.destroy).not.toHaveBeenCalled();
  vi.advanceTimersByTime(10_000);
  expect(stream.destroy).toHaveBeenCalled();
});

test("a worker whose first attempt to connect fails takes jobs once it gets through", async () => {
  const redis = await startRedis();
  const route = await startRoute(redis);
  const { queue } = await open(route.url);
  route.to = undefined;
  const drained = drainedBy(queue);
  await expect.poll(() => route.turnedAway).toBeGreaterThan(1);

  route.to = redis;
  await expect.poll(() => redis.ask("client", "list"), { interval: 50 }).toContain("cmd=bzpopmin");
  await queue.wake("a");
  await expect.poll(() => drained).toEqual(["a"]);
});

test("follows a failover to the new primary, where it shows that it is running", async () => {
  const [old, promoted] = [await startRedis(), await startRedis()];
  const route = await startRoute(old);
  const { store, queue } = await open(route.url);
  const drained = drainedBy(queue);
  await expect.poll(() => old.ask("client", "list"), { interval: 50 }).toContain("cmd=bzpopmin");

  replicate(old, promoted);
  route.to = promoted;
  old.ask("replicaof", "127.0.0.1", String(promoted.port));
  await Promise.all([store.commit(append("after")), queue.wake("a")]);
  expect(promoted.ask("lrange", "natter:log:l", "0", "-1")).toBe("after");
  await expect.poll(() => drained).toEqual(["a"]);
  await expect.poll(() => promoted.ask("pubsub", "channels"), { interval: 50 }).toContain("natter:run:0");
});

test.each([
  ["OOM", "maxmemory", "1"],
  ["NOREPLICAS", "min-replicas-to-write", "1"],
])("waits out %s without hammering Redis, and says so once", async (reason, setting, value) => {
  const redis = await startRedis();
  const { store, queue, log } = await open(redis.url);
  await queue.wake("before");
  redis.ask("config", "set", setting, value);

  const drained = drainedBy(queue);
  const waiting = Promise.all([store.commit(append("x")), queue.wake("during"), queue.alarms.set("id", Date.now())]);
  const refused = () => Number(new RegExp(`${reason}:count=(\\d+)`).exec(redis.ask("info", "errorstats"))?.[1]);
  await expect.poll(refused, { interval: 200 }).toBeGreaterThan(6);
  expect(refused()).toBeLessThan(100);

  redis.ask("config", "set", setting, "0");
  await waiting;
  await expect.poll(() => drained).toEqual(["before", "during"]);
  expect([await store.range("l"), [...(await queue.alarms.list()).keys()]]).toEqual([["x"], ["id"]]);
  expect(log.error).toHaveBeenCalledExactlyOnceWith(expect.anything(), expect.stringContaining(reason));
});

test("waits out a Redis that has no room for another client", async () => {
  const redis = await startRedis();
  const { store, queue, broadcast } = await open(redis.url);
  const drained = drainedBy(queue);
  await expect.poll(() => redis.ask("client", "list"), { interval: 50 }).toContain("cmd=bzpopmin");
  const admin = new Redis(redis.url);
  onTestFinished(() => admin.disconnect());
  await admin.config("SET", "maxclients", "1");
  await Promise.all(["normal", "pubsub"].map((type) => admin.client("KILL", "TYPE", type)));

  const waiting = Promise.all([store.commit(append("x")), queue.wake("during"), queue.alarms.set("id", Date.now())]);
  const turnedAway = async () => Number(/rejected_connections:(\d+)/.exec(await admin.info("stats"))[1]);
  await expect.poll(turnedAway, { interval: 50 }).toBeGreaterThan(12);
  await admin.config("SET", "maxclients", "100");

  await waiting;
  await expect.poll(() => drained).toEqual(["during"]);
  expect(await store.range("l")).toEqual(["x"]);
  const heard = [];
  broadcast.subscribe((event) => heard.push(event));
  const other = await open(redis.url);
  await expect.poll(() => other.broadcast.publish({ type: "cancel" }) ?? heard.length).toBeGreaterThan(0);
});

test("leaves a replica that has lost its primary and serves nothing, for the new primary", async () => {
  const [old, promoted] = [await startRedis(["--replica-serve-stale-data", "no"]), await startRedis()];
  const route = await startRoute(old);
  const { store } = await open(route.url);

  replicate(old, promoted);
  old.ask("replicaof", "127.0.0.1", String(await freePort()));
  const waiting = store.get("r").then(() => store.commit(append("after")));
  await expect.poll(() => old.ask("info", "errorstats"), { interval: 50 }).toContain("MASTERDOWN");
  route.to = promoted;
  await waiting;
  expect(promoted.ask("lrange", "natter:log:l", "0", "-1")).toBe("after");
  await expect.poll(() => promoted.ask("pubsub", "channels"), { interval: 50 }).toContain("natter:run:0");
});

test("holds a commit while an ACL user cannot sign in again, and goes on after its scripts are flushed", async () => {
  const redis = await startRedis();
  redis.ask(..."acl setuser bot on >p@ss ~natter:* &natter:* +@all -@dangerous +info".split(" "));
  const { store, log } = await open(`redis://bot:p%40ss@127.0.0.1:${redis.port}/3`);
  redis.ask("acl", "setuser", "bot", "off");
  redis.ask("client", "kill", "user", "bot");
  await expect.poll(() => log.error.mock.calls.length).toBeGreaterThan(0);

  const during = store.commit(append("during"));
  await expect.poll(() => JSON.stringify(log.error.mock.calls)).toContain("WRONGPASS");
  redis.ask("acl", "setuser", "bot", "on");
  await during;
  redis.ask("script", "flush");
  await store.commit(append("after"));
  expect(await store.range("l")).toEqual(["during", "after"]);
});

test("names the server in the TLS handshake, and does not go on without a certificate", async () => {
  const names = [];
  const port = await listen(createTlsServer({ SNICallback: (name, done) => names.push(name) && done(null) }));
  await expect(open(`rediss://localhost:${port}`)).rejects.toThrow(/Cannot use Redis.*SSL/);
  expect(names).toContain("localhost");
});

test.each([
  ["redis://127.0.0.1:1/bots", "must end with the port, or with a database's number"],
  ["redis://:100%sure@127.0.0.1:1", "has a % in its credentials"],
])("refuses the URL %s", (url, message) => expect(open(url)).rejects.toThrow(message));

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
  const closing = await listen(
    createServer((client) =>
      client
        .on("error", () => {})
        .resume()
        .end(),
    ),
  );
  await expect(open(`redis://127.0.0.1:${closing}`)).rejects.toThrow("Cannot use Redis");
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
