import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { get, request } from "node:http";
import { join } from "node:path";
import { renderPlainText } from "natter";
import { expect, test } from "vitest";
import { readWhereabouts } from "../../src/server/gateway-files.js";
import { startBot } from "../support/bot.js";
import { freePort } from "../support/redis.js";
import { createWorld, MEMBER } from "../support/world.js";
import { READER, spawnGateway, startGateway, WRITER } from "./support.js";

async function statusOf(url, headers) {
  const [response] = await once(get(url, { headers }), "response");
  return response.resume().statusCode;
}

test("the token is made once, is private, and is in no log", async () => {
  const world = await createWorld();
  const bot = await spawnGateway(world);
  const { token } = readWhereabouts(world.stateDir);
  for (const name of ["gateway.token", "gateway.json"])
    expect(statSync(join(world.stateDir, name)).mode & 0o777).toBe(0o600);

  const { stdout, stderr } = await bot.signal("SIGTERM");
  expect(stdout + stderr).not.toContain(token);
  expect(readWhereabouts(world.stateDir)).toBeUndefined();
  await spawnGateway(world);
  expect(readWhereabouts(world.stateDir).token).toBe(token);
});

test("a bot from createBot has no gateway unless it is asked for", async () => {
  expect(existsSync(join((await startBot()).stateDir, "gateway.token"))).toBe(false);
});

test("pages have a strict policy and need a known host, which health checks do not", async () => {
  const { url } = await startGateway();
  const page = await fetch(url);
  expect([page.status, page.headers.get("content-security-policy")]).toEqual([
    200,
    expect.stringMatching(/^default-src 'none'/),
  ]);

  const foreign = (path, headers) => statusOf(url + path, { host: "other.example", ...headers });
  expect(await Promise.all(["/", "/metrics", "/healthz", "/readyz"].map((path) => foreign(path)))).toEqual([
    403, 401, 200, 200,
  ]);
  expect(await foreign("/metrics", { authorization: `Bearer ${READER}` })).toBe(200);
  expect(await foreign("/metrics", { authorization: `Bearer ${WRITER}` })).toBe(401);
});

test("metrics take a token through a proxy, even one that rewrites the host", async () => {
  const { url } = await startGateway();
  const proxied = { "x-forwarded-for": "127.0.0.9" };
  expect(await statusOf(`${url}/metrics`, proxied)).toBe(401);
  expect(await statusOf(`${url}/metrics`, { ...proxied, authorization: `Bearer ${READER}` })).toBe(200);
});

const ownWebhook = {
  id: "desk",
  format: { maxLength: 100, render: renderPlainText },
  start: async (context) => void (await context.serveWebhook(async () => new Response())),
  send() {},
};

test.each([
  ["a Telegram webhook", { config: { channels: { telegram: { webhookUrl: "http://127.0.0.1:1/webhook" } } } }],
  ["a listed origin", { config: { gateway: { allowedOrigins: ["https://bot.example.com"] } } }],
  ["a channel's own webhook", { channels: [ownWebhook] }],
  ["a webhook that another process serves", { channels: [{ ...ownWebhook, usesWebhook: true, start() {} }] }],
])("with %s, metrics take a token even from what looks local", async (_, options) => {
  const { url } = await startGateway(options);
  expect(await statusOf(`${url}/metrics`)).toBe(401);
  expect(await statusOf(`${url}/metrics`, { authorization: `Bearer ${READER}` })).toBe(200);
});

test("a client that offers HTTP/2 is served as any other, with a body too", async () => {
  const port = await freePort();
  const webhookUrl = `http://127.0.0.1:${port}/webhooks/telegram/default`;
  const telegram = { webhookUrl, webhookSecret: "the-webhook-secret" };
  const bot = await startGateway({ config: { gateway: { port }, channels: { telegram } } });
  const offer = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "" };
  expect(await statusOf(`${bot.url}/healthz`, offer)).toBe(200);

  const from = { id: MEMBER, is_bot: false, first_name: "M" };
  const message = {
    message_id: 1,
    date: Math.floor(Date.now() / 1000),
    text: "hi",
    from,
    chat: { id: MEMBER, type: "private" },
  };
  const headers = {
    ...offer,
    "content-type": "application/json",
    "x-telegram-bot-api-secret-token": telegram.webhookSecret,
  };
  const post = request(webhookUrl, { method: "POST", headers }).end(JSON.stringify({ update_id: 1, message }));
  expect((await once(post, "response"))[0].resume().statusCode).toBe(200);
  await expect.poll(() => bot.model.requests[0]?.said).toBe("hi");
});

test("metrics count what happened before the first scrape too", async () => {
  const bot = await startGateway();
  const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 };
  bot.model.respond = () => ({ text: "Hi.", usage });
  const scrape = async () => (await (await fetch(`${bot.url}/metrics`)).text()).split("\n");

  bot.telegram.failures.push({ status: 403, description: "Forbidden: bot was blocked by the user" });
  await bot.say("one");
  expect(await scrape()).toContain('natter_failed_sends_total{outcome="refused"} 1');
  await bot.say("two");
  bot.model.script.push({ error: { status: 429, headers: { "retry-after": "20" } } });
  await bot.send("three");
  expect(await scrape()).toEqual(
    expect.arrayContaining([
      'natter_queue_depth{channel="telegram"} 1',
      'natter_tokens_total{model="mock/smart",kind="input"} 2000',
      'natter_cost_usd_total{model="mock/smart"} 0.009',
      "natter_turn_seconds_count 2",
    ]),
  );
  await bot.send("/stop");
});

test("a bot whose port is taken says so, takes another, and answers", async () => {
  const first = await startGateway();
  const second = await startGateway({ config: { gateway: { port: Number(new URL(first.url).port) } } });
  expect(second.logs).toContainEqual(
    expect.objectContaining({ level: "warn", msg: expect.stringContaining("EADDRINUSE") }),
  );
  expect(await second.say("hi")).toEqual(["echo: hi"]);
  expect((await (await second.join()).call("status", {})).channels).toMatchObject([{ state: "connected" }]);
});

test("a worker that has the port gives it up to the process with the webhooks", async () => {
  const port = await freePort();
  const webhookUrl = `http://127.0.0.1:${port}/webhooks/telegram/default`;
  const world = await createWorld({
    backend: "redis",
    config: { gateway: { port }, channels: { telegram: { webhookUrl } } },
  });
  const worker = await spawnGateway(world, "--role", "worker");
  expect(worker.url()).toBe(`http://127.0.0.1:${port}`);

  const channels = await spawnGateway(world, "--role", "channels");
  await expect.poll(() => channels.logged("info")).toContain("Connected.");
  world.telegram.say(MEMBER, "hi");
  await expect.poll(() => world.shown(MEMBER)).toEqual(["echo: hi"]);
  expect(await statusOf(`${worker.url()}/readyz`)).toBe(200);
});
