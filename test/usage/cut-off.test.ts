import { describe, expect, onTestFinished, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { DAY_MS } from "../../src/base/time.js";
import { RESERVATION_LIFE_MS, settleAbandoned } from "../../src/state/budgets/reservations.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { shiftWallClock, skipAhead } from "../support/clocks.js";
import { latch, never } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OTHER_MEMBER } from "../support/world.js";
import { storeOf, timeZone } from "./support.js";

const PROMPT_TOKENS = 250;
const member = { from: MEMBER };
const spent = en.failure.shared_daily_budget;

const cappedAt = (tokens) => ({
  budgets: { agent: { daily: { tokens } } },
  agents: { defaults: { userTimezone: timeZone } },
});

/** The provider thinks for as long as it is allowed, and bills for that whether or not the caller stays to hear of it. */
function billInFull(model, answer) {
  const usageOf = ({ body }) => ({ prompt_tokens: PROMPT_TOKENS, completion_tokens: body.max_tokens });
  model.respond = (request) => ({ ...answer, usage: usageOf(request) });
  return () => model.requests.reduce((sum, { body }) => sum + PROMPT_TOKENS + body.max_tokens, 0);
}

describe.each(BACKENDS)("on the %s backend, the provider bills no more than the cap", (backend) => {
  test.each([
    ["before the stream opens", { after: never() }],
    ["during unseen reasoning", { text: [never()] }],
  ])("when every call is stopped %s", async (_, answer) => {
    const chat = await startBot({ backend, config: cappedAt(30_000) });
    const billed = billInFull(chat.model, answer);
    const isRefused = () => chat.shown(MEMBER).includes(spent);

    for (let calls = 1; calls <= 6 && !isRefused(); calls += 1) {
      const turn = await chat.send("think hard", member);
      await expect.poll(() => chat.model.requests.length === calls || isRefused()).toBe(true);
      await chat.say("/stop", member);
      await turn.settled();
    }
    expect(billed()).toBeLessThanOrEqual(30_000);
    expect(billed()).toBeGreaterThan(24_000);
    expect(isRefused()).toBe(true);
  });

  test("when every stream breaks and is retried", async () => {
    const chat = await startBot({ backend, config: cappedAt(12_000) });
    const billed = billInFull(chat.model, { cut: true });
    const answers = await chat.say("think hard", member);
    expect(billed()).toBeLessThanOrEqual(12_000);
    expect(answers).toContain(spent);
  });

  test("when a worker is killed in mid-stream", async () => {
    const world = await createWorld({ backend, config: cappedAt(12_000) });
    const billed = billInFull(world.model, { text: "Hi." });
    world.model.script.push({ text: ["Hm", never()] });
    const doomed = spawnIn(world, ["start"]);
    world.telegram.say(MEMBER, "think hard");
    await expect.poll(() => world.model.requests.length, { timeout: 60_000 }).toBe(1);
    await doomed.signal("SIGKILL");

    skipAhead(RESERVATION_LIFE_MS);
    await settleAbandoned(await storeOf(world));
    spawnIn(world, ["start"]);
    await expect.poll(() => world.shown(MEMBER), { timeout: 60_000 }).toContain("Hi.");
    expect(billed()).toBeLessThanOrEqual(12_000);
  }, 120_000);
});

describe("on Redis, a worker whose clock is ahead", () => {
  test("does not take the room of a call that is under way", async () => {
    const chat = await startBot({ backend: "redis", config: cappedAt(15_000) });
    const held = latch();
    const billed = billInFull(chat.model, { text: "Hi.", after: held });
    const first = await chat.send("one", member);
    await chat.untilModelIsAsked();

    shiftWallClock(RESERVATION_LIFE_MS + 5000);
    const second = await chat.send("two", { from: OTHER_MEMBER });
    await chat.untilModelIsAsked(2);
    held.open();
    await Promise.all([first.settled(), second.settled()]);
    expect(billed()).toBeLessThanOrEqual(15_000);
    expect((await chat.say("/usage cost"))[0]).toMatch(/Today: .* in 2 calls/);
  });

  test("does not spend tomorrow's budget", async () => {
    const chat = await startBot({ backend: "redis", config: cappedAt(8500) });
    const billed = billInFull(chat.model, { text: "Hi." });
    await chat.say("one", member);

    shiftWallClock(DAY_MS);
    await chat.say("two", member);
    expect(billed()).toBeLessThanOrEqual(8500);
  });
});

const inStream = (error) => (response) =>
  response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${JSON.stringify({ error })}\n\n`);

test.each([
  ["a connection that is lost after the request", /about 1[01]\b/, (response) => response.destroy()],
  ["an error in the stream", /about 1[01]\b/, inStream({ type: "server_error", message: "Something broke" })],
  [
    "an overload at the start of the stream",
    /today: 20k/,
    inStream({ type: "overloaded_error", message: "Overloaded" }),
  ],
  [
    "a rate limit at the start of the stream",
    /today: 20k/,
    inStream({ code: "rate_limit_exceeded", message: "Slow down" }),
  ],
  ["a gateway's timeout", /about 1[01]\b/, (response) => response.writeHead(504).end("Gateway Timeout")],
  ["an HTTP error", /today: 20k/, (response) => sendJson(response, 503, { error: { message: "Down" } })],
])("%s leaves %s of 20k tokens", async (_, left, fail) => {
  const answers = [fail];
  const refuse = (response) => sendJson(response, 400, { error: { message: "No" } });
  const server = await serveOnLoopback(({ method }, response) =>
    ((method === "POST" && answers.shift()) || refuse)(response),
  );
  onTestFinished(server.close);
  const models = { providers: { mock: { baseUrl: server.url } } };
  const chat = await startBot({ config: { ...cappedAt(20_000), models } });

  await chat.say("hi", member);
  expect(answers).toEqual([]);
  expect((await chat.say("/status"))[0]).toMatch(left);
});
