// Installs the last commit in an empty folder, as a user would, and uses it there. It needs the npm registry.
//   node scripts/check-install.mjs <pack|git> [another node program to run it with]...
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const PROGRAM = `
import assert from "node:assert/strict";
import { test } from "node:test";
import { createBot, defineTool } from "natter";
import { GatewayClient } from "natter/client";
import { discord } from "natter/discord";
import { configurablePlugin } from "natter/plugin-sdk";
import { slack } from "natter/slack";
import { telegram } from "natter/telegram";
import { providerContract, StrictProvider, scriptedModel, testBot } from "natter/testing";
import { z } from "zod";

assert.ok([createBot, GatewayClient, discord, configurablePlugin, slack, telegram].every(Boolean));

test("a tool of one's own", async () => {
  const input = z.object({ count: z.number() });
  const double = defineTool({ name: "double", description: "Doubles.", input, run: ({ count }) => count * 2 });
  const model = scriptedModel([{ call: "double", input: { count: 21 } }, { text: "Done." }]);
  await using chat = await testBot({ model, tools: [double] });
  assert.deepEqual(await chat.say("Go"), ["Done."]);
  assert.equal(model.requests[1]?.messages.at(-1)?.text, "42");
});

const bedrock = providerContract(async () => {
  const server = await StrictProvider.start();
  const env = { AWS_ACCESS_KEY_ID: "made-up", AWS_SECRET_ACCESS_KEY: "made-up-too", AWS_REGION: "us-east-1" };
  const config = { models: { providers: { "amazon-bedrock": { baseUrl: server.url } } } };
  return { server, env, config, model: "amazon-bedrock/us.anthropic.claude-sonnet-4-6-v1:0" };
});
for (const { name, run } of bedrock.slice(0, 1)) test("the bundled AWS SDK " + name, run);
`;

const [way = "pack", ...otherNodes] = process.argv.slice(2);
const checkout = process.cwd();
const { devDependencies, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const folder = mkdtempSync(join(tmpdir(), "natter-install-"));
const app = join(folder, "app");
const run = (program, args, options) => execFileSync(program, args, { cwd: app, encoding: "utf8", ...options });

const SOURCES = {
  git: () => `git+${pathToFileURL(join(folder, "clone"))}`,
  pack() {
    const cwd = join(folder, "clone");
    run("npm", ["ci", "--no-audit"], { cwd });
    run("npm", ["pack", "--silent"], { cwd });
    return join(
      cwd,
      readdirSync(cwd).find((name) => name.endsWith(".tgz")),
    );
  },
};
assert.ok(way in SOURCES, "Name a way to install: pack or git.");

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function useWith(node) {
  const env = { HOME: app, AWS_EC2_METADATA_DISABLED: "true" };
  const natter = join(app, "node_modules/.bin/natter");
  const port = await freePort();
  writeFileSync(
    join(app, "natter.json"),
    JSON.stringify({ gateway: { port }, models: { pricing: { enabled: false } } }),
  );

  run(node, ["program.js"], { env });
  assert.match(run(node, [natter, "chat"], { env, input: "/think high\n" }), /Thinking level set to high/);

  // With no channel and no role, it would chat in the terminal instead of serving.
  const server = spawn(node, [natter, "start", "--role", "all"], { cwd: app, env, stdio: "ignore" });
  const ended = once(server, "exit");
  const get = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`).catch(() => undefined))?.text();
  try {
    for (let tries = 0; tries < 300 && !(await get("/healthz")); tries += 1) await sleep(100);
    assert.equal(await get("/readyz"), "Ready.");
    assert.match(await get("/"), /<!doctype html>/i, "The web app is not served.");
  } finally {
    server.kill();
  }
  assert.deepEqual(await ended, [0, null]);
  console.log(`Installed by ${way}, Natter works on Node ${run(node, ["--version"]).trim()}.`);
}

try {
  mkdirSync(app);
  run("git", ["clone", "--quiet", checkout, join(folder, "clone")]);
  writeFileSync(join(app, "package.json"), JSON.stringify({ private: true, type: "module" }));
  const versions = { ...dependencies, ...devDependencies };
  const beside = ["zod", "typescript", "@types/node"].map((name) => `${name}@${versions[name]}`);
  run("npm", ["install", "--engine-strict", "--no-audit", SOURCES[way](), ...beside]);

  const aws = "node_modules/@aws-sdk/core";
  const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
  const locked = readJson("package-lock.json").packages[aws].version;
  assert.equal(readJson(app, "node_modules/natter", aws, "package.json").version, locked);

  writeFileSync(join(app, "program.ts"), PROGRAM);
  const flags = "--strict --skipLibCheck --module nodenext --target es2023 --types node".split(" ");
  run(join(app, "node_modules/.bin/tsc"), [...flags, "program.ts"]);
  for (const node of [process.execPath, ...otherNodes]) await useWith(node);
} catch (error) {
  console.error(`What was installed is still in ${folder}.`);
  throw error;
}
rmSync(folder, { recursive: true });
