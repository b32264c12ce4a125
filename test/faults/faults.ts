import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";

// Longer than a job's lock and a channel's lease, with time for another process to take over.
const PAST_THE_LOCK_MS = 14_000;

/** Numbers from 0 up to 1 that depend only on the seed. */
export function seeded(seed) {
  let state = (seed % 2_147_483_646) + 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

const end = (signal) => (victim) => Object.assign(victim, { endedBy: signal }).signal(signal);

function freeze(victim) {
  victim.wasFrozen = true;
  victim.child.kill("SIGSTOP");
  // Other faults go on in the meantime.
  victim.thawed = sleep(PAST_THE_LOCK_MS).then(() => {
    victim.child.kill("SIGCONT");
    victim.isHurt = false;
  });
}

const hitting = (group, harm) => async (cluster, chance) => {
  await expect.poll(() => cluster[group]().length, { interval: 100, timeout: 60_000 }).toBeGreaterThan(0);
  const candidates = cluster[group]();
  const victim = candidates[Math.floor(chance * candidates.length)];
  victim.isHurt = true;
  await harm(victim);
};

async function restartRedis({ redis }, downMs) {
  await redis.kill();
  await sleep(downMs);
  await redis.start();
  // Every client has tried again by then.
  await sleep(1200);
}

export const QUICK_FAULTS = {
  "worker frozen": hitting("workers", freeze),
  "worker killed": hitting("workers", end("SIGKILL")),
  "worker stopped": hitting("workers", end("SIGTERM")),
  "holder stopped": hitting("holders", end("SIGTERM")),
  "Redis restarted": (cluster, chance) => restartRedis(cluster, chance * 1000),
  "connections cut": ({ network }) => network.cut(),
  "holder killed": hitting("holders", end("SIGKILL")),
};

export const ALL_FAULTS = {
  ...QUICK_FAULTS,
  "holder frozen": hitting("holders", freeze),
  "Redis down past every lock": (cluster) => restartRedis(cluster, PAST_THE_LOCK_MS),
  async "connections silent"({ network }) {
    const deliverLate = network.silence();
    await sleep(9000);
    await deliverLate();
  },
};
