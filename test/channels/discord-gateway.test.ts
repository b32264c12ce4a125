import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { SessionRation } from "../../channels/discord/sessions.js";
import { INTENT } from "../../src/testing/discord-gateway.js";
import { serveOnLoopback } from "../../src/testing/http.js";
import { startBot } from "../support/bot.js";
import { connectAdapter, setUpAdapter } from "./discord-support.js";

// The SDK waits half of this before it connects again. Only time can show that it does not.
const NO_RECONNECT_MS = 1000;

test("resumes after a break, with what was said meanwhile and with no new session", async () => {
  const { fake, ids, chats, heard, seen } = await connectAdapter();
  fake.gateway.drop();
  await heard(fake.say(ids.owner, chats.owner, "meanwhile"));
  const intents = Object.values(INTENT).reduce((all, intent) => all | intent);
  expect([fake.gateway.identifies, fake.gateway.resumes, seen.catchUps]).toEqual([[intents], 1, 0]);
});

test("after a session that cannot be resumed, answers what was missed, once and in order", async () => {
  const { fake, ids, settings, say, shown } = await setUpAdapter();
  const bot = await startBot({
    channels: [discord({ ...settings, allowFrom: [ids.owner], pacing: false, streaming: { mode: "off" } })],
  });
  const texts = () => shown("owner").map(({ text }) => text);
  fake.announce(say("owner", "before"));
  await expect.poll(texts).toEqual(["echo: before"]);

  fake.gateway.invalidate();
  say("owner", "missed");
  await expect.poll(texts).toEqual(["echo: before", "echo: missed"]);
  expect(fake.gateway.identifies).toHaveLength(2);
  await bot.stop();
});

test("a message that cannot be stored is kept through a restart, ahead of the rest of its chat only", async () => {
  const adapter = await connectAdapter();
  const { say, heard, seen, channel, connect } = adapter;
  adapter.decide = ({ text }) => (text === "one" ? Promise.reject(new Error("disk full")) : undefined);
  say("owner", "one");
  const two = say("owner", "two");
  await heard(say("member", "other"));
  expect(seen.warnings).toEqual([expect.stringContaining("disk full")]);

  await channel.stop();
  adapter.decide = () => {};
  await connect();
  await heard(two);
  expect(seen.received.map(({ text }) => text)).toEqual(["other", "one", "two"]);
});

test("a bad token is explained and final, at the start or later", async () => {
  const badToken = { code: "bad_token", retryable: false };
  expect(() => discord({ token: "a-client-secret" })).toThrow(/channels.discord.token: is not a bot token/);
  await expect((await setUpAdapter({ token: "not.the.token" })).connect()).rejects.toMatchObject(badToken);

  const { fake, seen } = await connectAdapter();
  fake.gateway.drop(4004);
  await expect.poll(() => seen.failures).toMatchObject([badToken]);
});

test("a gateway that stays down is left to Natter's backoff, and the SDK stops trying", async () => {
  const { fake, seen } = await connectAdapter();
  fake.gateway.isDown = true;
  fake.gateway.drop();
  await expect.poll(() => seen.failures).toMatchObject([{ code: "unreachable", retryable: true }]);
  const { connections } = fake.gateway;
  await sleep(NO_RECONNECT_MS);
  expect([fake.gateway.connections, fake.gateway.openSockets]).toEqual([connections, 0]);
});

test("stopping while the socket is still opening leaves no error unhandled", async () => {
  const { fake, channel, connect } = await setUpAdapter();
  const silent = await serveOnLoopback(() => {});
  onTestFinished(() => silent.close());
  Object.defineProperty(fake.gateway, "info", {
    value: { ...fake.gateway.info, url: silent.url.replace("http", "ws") },
  });

  const starting = connect().catch(({ name }) => name);
  const [, socket] = await once(silent.server, "upgrade");
  const stopping = channel.stop();
  expect(await starting).toBe("AbortError");
  await sleep(50);
  socket.destroy();
  await stopping;
  await sleep(50);
});

test("spreads out the day's last sessions, and never touches the reserve", async () => {
  const { fake, channel, connect } = await setUpAdapter();
  fake.gateway.sessionLimit.remaining = 400;
  await expect(connect()).rejects.toMatchObject({ code: "few_sessions", retryable: true, retryAfterMs: 288_000 });
  await connect();
  await channel.stop();

  fake.gateway.sessionLimit.remaining = 100;
  for (let i = 0; i < 2; i += 1) await expect(connect()).rejects.toMatchObject({ retryAfterMs: 86_400_000 });
  expect(fake.gateway.identifies).toHaveLength(1);
});

test("the SDK may begin only three sessions an hour by itself", () => {
  const ration = new SessionRation();
  const outcomes = [0, 1, 2, 3, 70].map((minute) => ration.takeSession(0, minute * 60_000)?.code);
  expect(outcomes).toEqual([undefined, undefined, undefined, "unstable", undefined]);
});
