import { spawnSync } from "node:child_process";
import { beforeAll, expect, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { debianProgram } from "./support/install.js";

let promtool;
beforeAll(async () => {
  promtool = await debianProgram("promtool", "promtool", "prometheus");
});

test("promtool finds no fault in the metrics of a bot that has worked and failed", async () => {
  const bot = await startGateway();
  bot.telegram.failures.push({ status: 403, description: "Forbidden: bot was blocked by the user" });
  await bot.say("one");
  bot.model.script.push({ error: { status: 401 } });
  await bot.say("two");
  await bot.say("three");

  const input = await (await fetch(`${bot.url}/metrics`)).text();
  expect(input).toMatch(/^natter_\w+_total\{.*\} [1-9]/m);
  const { status, stdout, stderr } = spawnSync(promtool, ["check", "metrics"], { input, encoding: "utf8" });
  expect({ status, said: stdout + stderr }).toEqual({ status: 0, said: "" });
});
