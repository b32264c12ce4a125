import { expect, onTestFinished, test, vi } from "vitest";
import { acquireLease } from "../../src/storage/lease.js";
import { openBackend } from "../../src/storage/open.js";
import { startRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";

const log = { debug() {}, info() {}, warn() {}, error() {} };

async function openStore() {
  const config = { queue: { redisUrl: (await startRedis()).url, prefix: "natter" } };
  const { store, close } = await openBackend({ stateDir: scratchFolder(), config }, { log, exclusive: true });
  onTestFinished(close);
  return store;
}

test("after a freeze a lease knows that it has run out, before any timer has fired", async () => {
  const lease = await acquireLease(await openStore(), "a", { signal: new AbortController().signal, onWait() {} });
  expect(lease.isHeld()).toBe(true);

  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 10_000);
  const afterwards = [lease.isHeld(), lease.lost.aborted];
  clock.mockRestore();
  expect(afterwards).toEqual([false, false]);
  await lease.release();
});

test("a process that stops in the middle of its claim leaves the lease free", async () => {
  const store = await openStore();
  const stopping = new AbortController();
  const claim = acquireLease(store, "a", { signal: stopping.signal, onWait() {} });
  stopping.abort();

  await expect(claim).rejects.toThrow();
  expect(await store.get("lease:a")).toEqual({});
});
