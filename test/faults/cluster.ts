import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { spawnCli } from "../support/cli.js";
import { startProxy } from "../support/redis.js";
import { createWorld, merge } from "../support/world.js";

const script = fileURLToPath(new URL("bot.mjs", import.meta.url));

export const isLongRun = import.meta.env.MODE === "long";

/** Real processes on a real Redis, behind a network that can fail. A process that ends is replaced. */
export async function startCluster(roles) {
  const config = { channels: { telegram: { allowFrom: ["*"] } } };
  const world = await createWorld({ backend: "redis", config });
  const network = await startProxy(world.redis);
  const journal = join(world.folder, "journal.jsonl");
  writeFileSync(journal, "");
  const throughNetwork = merge(world.config, { queue: { redisUrl: network.url } });
  writeFileSync(join(world.folder, "config.json"), JSON.stringify(throughNetwork));

  const everyone = [];
  let isOver = false;
  function launch(role) {
    const member = Object.assign(spawnCli([role], { cwd: world.folder, script }), { role });
    everyone.push(member);
    member.ended.then(({ code }) => {
      Object.assign(member, { isGone: true, code });
      setTimeout(() => isOver || launch(role), 300);
    });
    // These run last first, so this one comes before the process is killed.
    onTestFinished(() => void (isOver = true));
  }

  const isReady = (member) => member.logged("info").some((line) => /^(Ready|Connected|Another process)/.test(line));
  const holds = ({ stderr }) => stderr.lastIndexOf("Connected.") > stderr.lastIndexOf("Could not renew");
  const well = () => everyone.filter((member) => !member.isGone && !member.isHurt && isReady(member));

  for (const role of roles) launch(role);
  await expect.poll(() => well().length).toBe(roles.length);

  return {
    ...world,
    network,
    everyone,
    workers: () => well().filter(({ role }) => role === "worker"),
    holders: () => well().filter(holds),
    journal: () => readFileSync(journal, "utf8").split("\n").slice(0, -1).map(JSON.parse),
  };
}
