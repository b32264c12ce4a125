import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { never } from "../support/scratch.js";
import { isLongRun, startCluster } from "./cluster.js";

const LIMIT_MS = 15_000;
const ROUNDS = 3;

// This asserts a time, which a busy machine can spoil, so it is left to the long run.
test.runIf(isLongRun)(
  "a killed worker and a killed holder are replaced within 15 s",
  { timeout: 180_000 },
  async () => {
    const cluster = await startCluster(["channels", "channels", "worker", "worker"]);
    const echo = cluster.model.respond;

    for (let round = 0; round < ROUNDS; round += 1) {
      const chats = Array.from({ length: 20 }, (_, i) => 100 * (round + 1) + i);
      const asked = cluster.model.requests.length;
      cluster.model.respond = () => ({ after: never() });
      for (const chat of chats) cluster.telegram.say(chat, "hello");
      await expect.poll(() => cluster.model.requests.length).toBe(asked + chats.length);
      // The first round is the worst case: the locks are new.
      await sleep(round * 1500);

      cluster.model.respond = echo;
      const killedAtMs = performance.now();
      await Promise.all([...cluster.workers(), ...cluster.holders()].map((victim) => victim.signal("SIGKILL")));
      await expect.poll(() => chats.map(cluster.shown)).toEqual(chats.map(() => ["echo: hello"]));

      const tookMs = Math.round(performance.now() - killedAtMs);
      console.log(`From the kill to the last of ${chats.length} answers: ${tookMs} ms`);
      expect(tookMs).toBeLessThan(LIMIT_MS);
    }
  },
);
