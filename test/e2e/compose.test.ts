import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { runCli, spawnCli } from "../support/cli.js";
import { startRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";
import { createWorld, OWNER } from "../support/world.js";

const { services } = parse(readFileSync("docker-compose.yml", "utf8"), { merge: true });
const imageEnv = /^ENV (.*)/m.exec(readFileSync("Dockerfile", "utf8"))[1].split(" ");

test("the compose file's commands, as plain processes, answer, and its health checks can fail", async () => {
  const world = await createWorld();
  const redis = await startRedis([], services.redis.command);
  const data = scratchFolder({ "natter.json": JSON.stringify(world.config) });

  // Each container has the one volume, and a /tmp of its own.
  function up({ command, environment, healthcheck }) {
    const mounts = { "/data": data, "/tmp": scratchFolder(), "redis://redis:6379": redis.url };
    const mounted = (value) => value.replace(/^(\/data|\/tmp|redis:\/\/redis:6379)/, (name) => mounts[name]);
    const variables = [...imageEnv.map((pair) => pair.split("=")), ...Object.entries(environment)];
    const options = { cwd: data, env: Object.fromEntries(variables.map(([name, value]) => [name, mounted(value)])) };
    const [, program, ...check] = healthcheck.test;
    expect(program).toBe("natter");
    return Object.assign(spawnCli(command, options), { check: () => runCli(check, options) });
  }
  const checkRedis = () => {
    const [, program, ...args] = services.redis.healthcheck.test;
    return spawnSync(program, ["-p", String(redis.port), ...args]).status;
  };
  const health = ({ check }) => expect.poll(check, { interval: 1000 });

  const all = [services.channels, ...Array(services.worker.deploy.replicas).fill(services.worker)].map(up);
  world.telegram.say(OWNER, "hi");
  await expect.poll(() => world.shown()).toEqual(["echo: hi"]);
  for (const container of all) await health(container).toMatchObject({ code: 0 });
  expect([checkRedis(), all.flatMap((container) => container.logged("warn"))]).toEqual([0, []]);

  const [channels, worker, killed] = all;
  await killed.signal("SIGKILL");
  expect(await killed.check()).toMatchObject({ code: 1, stderr: expect.stringContaining("not running") });

  await redis.kill();
  expect(checkRedis()).toBe(1);
  for (const container of [channels, worker]) {
    await health(container).toMatchObject({ code: 1, stderr: expect.stringContaining("has stored nothing") });
  }
  await redis.start();
  for (const container of [channels, worker]) await health(container).toMatchObject({ code: 0 });
});

test("a health check fails without a file, or with one that is not Natter's", async () => {
  const cwd = scratchFolder();
  const check = (...flags) => runCli(["health", ...flags], { cwd });
  expect(await check()).toMatchObject({ code: 1, stderr: expect.stringContaining("NATTER_HEALTH_FILE") });
  expect(await check("--health-file", "h")).toMatchObject({ code: 1, stderr: expect.stringContaining("not running") });
  writeFileSync(join(cwd, "h"), "");
  expect(await check("--health-file", "h")).toMatchObject({ code: 1, stderr: expect.stringContaining("not a health") });
});
