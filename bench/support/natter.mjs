import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readWhereabouts } from "../../dist/src/server/gateway-files.js";
import { check, cpuMsOf, MB, round } from "./measure.mjs";
import { killAtExit, scratchFolder } from "./scratch.mjs";

const CLI = new URL("../../dist/src/cli/main.js", import.meta.url);
const PROBE = new URL("probe.mjs", import.meta.url);
// Within half a minute of its last work, V8 compacts the heap once, which is no part of what idling costs.
const IDLE = { settleMs: 40_000, overMs: 60_000, maxPercent: 0.5 };

/** A folder with a configuration and a workspace. Every reply of a turn ends with a usage footer. */
export function makeHome({ model, queue, channels = {}, owners = [], ...rest }) {
  const folder = scratchFolder();
  const home = { folder, stateDir: join(folder, ".natter"), workspace: join(folder, "workspace") };
  const models = [{ id: "instant", reasoning: true, contextWindow: 200_000, input: ["text", "image"] }];
  const config = {
    models: { providers: { fake: { baseUrl: model.url, models } }, pricing: { enabled: false } },
    agents: { defaults: { model: "fake/instant", workspace: home.workspace } },
    messages: { responseUsage: "tokens" },
    commands: { ownerAllowFrom: owners },
    gateway: { port: 0 },
    logging: { level: "warn" },
    // A benchmark sends faster than any person.
    rateLimit: { guests: false },
    queue,
    ...rest,
  };
  mkdirSync(home.workspace);
  writeFileSync(join(folder, "natter.json"), JSON.stringify({ ...config, channels }));
  return { ...home, config };
}

/** Runs a command of the built CLI in a home, with an empty environment. */
export function runNatter(home, args, nodeFlags = []) {
  const execArgv = ["--expose-gc", "--import", PROBE.href, ...nodeFlags];
  const child = killAtExit(fork(CLI, args, { cwd: home.folder, env: {}, execArgv, silent: true }));
  const run = { child, log: "", ended: once(child, "close") };
  child.stderr.setEncoding("utf8").on("data", (text) => (run.log += text));

  async function nextUsage() {
    const [{ cpu, ...memory }] = await once(child, "message");
    return { cpuMs: cpuMsOf(cpu), ...memory };
  }

  return Object.assign(run, {
    /** `live` is the heap and what it holds outside itself. With `collect`, that is after a garbage collection. */
    usage({ collect = false } = {}) {
      child.send({ collect });
      return nextUsage();
    },
    usageAtExit: nextUsage,
    stop: () => child.kill() && run.ended,
  });
}

/** Resolves once the gateway is up, which is after the channels have connected. */
export async function startServer(home, nodeFlags) {
  const server = runNatter(home, ["start"], nodeFlags);
  server.child.stdin.end();
  while (!readWhereabouts(home.stateDir)) {
    if (server.child.exitCode !== null) throw new Error(`Natter did not start:\n${server.log}`);
    await sleep(20);
  }
  return Object.assign(server, readWhereabouts(home.stateDir));
}

/** Leaves a server alone, and prints what it uses then. */
export async function checkIdle(name, server) {
  await sleep(IDLE.settleMs);
  const before = await server.usage();
  await sleep(IDLE.overMs);
  const { cpuMs, rss } = await server.usage();
  const percent = (100 * (cpuMs - before.cpuMs)) / IDLE.overMs;
  console.log(`Idle, ${name}: ${round(percent, 2)}% of a core, ${round(rss / MB, 0)} MB resident`);
  check(percent < IDLE.maxPercent, `${name}: an idle server is not idle`);
}
