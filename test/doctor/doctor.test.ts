import { chmodSync, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { start as startSlack } from "../channels/slack-platform.js";
import { isRunning, oddServer } from "../mcp/support.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { API_KEY, BACKENDS, createWorld, merge } from "../support/world.js";

/** Lists its models to whoever has the key, in the way of each API. */
async function startVendor() {
  const requests = [];
  const { url, close } = await serveOnLoopback(({ method, url, headers }, response) => {
    requests.push(`${method} ${url}`);
    const key = headers["x-api-key"] ?? headers["x-goog-api-key"] ?? headers.authorization?.replace("Bearer ", "");
    if (url.startsWith("/bare")) return sendJson(response, 404, {});
    if (key !== API_KEY) return sendJson(response, 401, { error: { message: `Incorrect API key: ${key}` } });
    sendJson(response, 200, {
      data: ["smart", "plain", "deep"].map((id) => ({ id })),
      models: [{ name: "qwen:latest" }],
    });
  });
  onTestFinished(close);
  return { url, requests };
}

async function doctor(world, { config = {}, args = [], vendor } = {}) {
  const { url } = vendor ?? (await startVendor());
  const base = merge(world.config, { models: { providers: { mock: { baseUrl: `${url}/v1` } } } });
  const run = await spawnIn({ ...world, config: merge(base, config) }, ["doctor", ...args]).ended;
  const lines = (level) => [...run.stdout.matchAll(new RegExp(`^  ${level} +(.*)`, "gm"))].map(([, text]) => text);
  return {
    ...run,
    problems: lines("problem"),
    warnings: lines("warning"),
    fine: lines("ok"),
    unchecked: lines("unchecked"),
  };
}

const saying = (...texts) => texts.map((text) => expect.stringMatching(text));

test.each(BACKENDS)("beside a running bot on %s, it finds all well and takes nothing from it", async (backend) => {
  const chat = await startBot({ backend, files: { "AGENTS.md": "Be kind." } });
  await chat.say("before");
  const before = chat.telegram.calls.length;
  const run = await doctor(chat);

  expect(run).toMatchObject({ code: 0, stderr: "", problems: [] });
  expect(run.fine).toEqual(
    expect.arrayContaining(saying(/^telegram:default signs in as @/, /AGENTS.md/, /is fit for/)),
  );
  const methods = chat.telegram.calls.slice(before).map(({ method }) => method);
  expect(methods.filter((method) => method !== "getUpdates")).toEqual(["getMe"]);
  expect(chat.telegram.calls.filter(({ refusal }) => refusal)).toEqual([]);
  expect(await chat.say("after")).toEqual(["echo: after"]);
});

test("each key is tried with a request that costs nothing, and none is shown", async () => {
  const [world, vendor] = await Promise.all([createWorld(), startVendor()]);
  const at = (baseUrl, id = "m") => ({ baseUrl, apiKey: API_KEY, models: [{ id }] });
  const providers = {
    anthropic: at(vendor.url),
    google: at(vendor.url),
    ollama: at(vendor.url, "qwen"),
    typo: at(`${vendor.url}/v1`, "smrat"),
    bare: at(`${vendor.url}/bare`),
    down: at("http://127.0.0.1:1"),
  };
  const config = {
    models: { providers },
    auth: { profiles: { spare: { provider: "mock", key: "a-revoked-key" } } },
    agents: { defaults: { models: { "claude-cli/opus": {} }, cliBackends: { "claude-cli": { command: "/no/such" } } } },
  };
  const run = await doctor(world, { config, vendor });

  expect(run.code).toBe(1);
  expect(run.problems).toEqual(
    saying(/^mock \(key 2 of 2\) refused the key/, /^down: cannot reach/, /no program \/no\/such/),
  );
  expect(run.fine).toEqual(expect.arrayContaining(saying(/^mock \(key 1/, /^anthropic a/, /^google a/, /^ollama a/)));
  expect(run.warnings).toContainEqual(expect.stringContaining("does not list smrat"));
  expect(run.unchecked).toEqual(saying(/^bare would not list/));
  expect(new Set(vendor.requests)).toEqual(
    new Set(["GET /v1/models", "GET /v1beta/models", "GET /api/tags", "POST /api/show", "GET /bare/models"]),
  );
  expect(run.stdout).not.toMatch(/a-revoked-key|key-for-the/);
});

test("it names a refused token, a missing scope, and a Slack app that is in order", async () => {
  const [world, { fake, settings, close }] = await Promise.all([createWorld(), startSlack()]);
  onTestFinished(close);
  const withSlack = (slack) => doctor(world, { config: { channels: { slack: { ...settings, ...slack } } } });
  expect((await withSlack({})).fine).toContainEqual(expect.stringMatching(/^slack:default signs in as @\w/));
  expect((await withSlack({ appToken: "xapp-1-wrong" })).problems).toEqual(saying(/refused the app-level token/));

  fake.installation.scopes.splice(fake.installation.scopes.indexOf("files:read"), 1);
  world.config.channels.telegram.botToken = `123456789:${"x".repeat(35)}`;
  expect((await withSlack({})).problems).toEqual(saying(/refused the bot token.*BotFather/, /lacks files:read/));
});

test("it changes nothing without --fix, and with it makes and closes the folders", async () => {
  const world = await createWorld();
  mkdirSync(world.stateDir);
  chmodSync(world.stateDir, 0o755);
  const mode = () => statSync(world.stateDir).mode & 0o777;

  expect((await doctor(world)).warnings).toEqual(saying(/open to every user.*\[--fix\]/, /does not exist.*\[--fix\]/));
  expect([mode(), existsSync(world.workspace), existsSync(join(world.stateDir, "natter.db"))]).toEqual([
    0o755,
    false,
    false,
  ]);
  expect((await doctor(world, { args: ["--fix"] })).code).toBe(0);
  expect([mode(), existsSync(world.workspace)]).toEqual([0o750, true]);
  expect((await doctor(world)).warnings).toEqual([]);
});

test("one fault does not hide the next", async () => {
  const world = await createWorld({ files: { "AGENTS.md": "x".repeat(30_000), "SOUL.md/inside": "" } });
  mkdirSync(world.stateDir, { mode: 0o700 });
  writeFileSync(join(world.stateDir, "natter.db"), "not a database".repeat(100));
  const run = await doctor(world, { args: ["--fix"] });
  expect(run.problems).toEqual(saying(/^SOUL.md cannot be read/, /is damaged. Restore it/));
  expect(run.warnings).toEqual(saying(/sees 20000 of the 30000 characters of AGENTS.md/));

  rmSync(world.workspace, { recursive: true });
  writeFileSync(world.workspace, "");
  const { problems } = await doctor(world, { config: { queue: { redisUrl: "redis://127.0.0.1:1" } } });
  expect(problems).toEqual(saying(/is not a folder/, /^Cannot use Redis/));
});

test("a bad configuration is listed, with status 1", async () => {
  const run = await doctor(await createWorld(), { config: { loging: {} } });
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean "logging"?') });
});

test("it connects to each MCP server, and catches a misspelt tool", async () => {
  const odd = oddServer();
  const servers = { odd: odd.settings, gone: { command: "/no/such" } };
  const run = await doctor(await createWorld(), { config: { mcp: { servers }, tools: { deny: ["odd__exti"] } } });
  expect(run.fine).toContain("odd answers. Tools: 9.");
  expect(run.problems).toEqual(saying(/Did you mean "odd__exit"/, /server gone .*ENOENT/));
  await expect.poll(() => odd.pids().map(isRunning)).toEqual([false]);
});

test("a name where an id belongs is warned of, here and at a start, and the others are still served", async () => {
  const config = {
    commands: { ownerAllowFrom: ["telegram:1", "telegram:alice"], allowFrom: { telegram: ["*", "bob"] } },
  };
  const strays = saying(
    /^commands.ownerAllowFrom: "alice" is not an id on telegram/,
    /^commands.allowFrom.telegram: "bob"/,
  );
  const chat = await startBot({ config });
  expect(chat.logs.map(({ msg }) => msg)).toEqual(expect.arrayContaining(strays));
  expect(await chat.say("hi")).toEqual(["echo: hi"]);
  expect(await doctor(chat)).toMatchObject({ code: 0, warnings: expect.arrayContaining(strays) });
});
