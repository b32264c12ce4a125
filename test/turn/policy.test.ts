import { readdirSync, readFileSync } from "node:fs";
import { defineTool } from "natter";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { setUpBot } from "../../src/app/bot.js";
import { runTurns } from "../../src/app/running.js";
import { openServices } from "../../src/app/services.js";
import { Secrets } from "../../src/base/logging/secrets.js";
import { en } from "../../src/base/texts/en.js";
import { settingsOf } from "../../src/chat/directives/settings.js";
import { partsOf } from "../../src/chat/services.js";
import { entryFor, submit } from "../../src/chat/submit.js";
import { readHead } from "../../src/state/outbox/outbox.js";
import { pendingSessions } from "../../src/state/sessions/inbox.js";
import { CHAT, SCRIPT } from "../../src/state/sessions/policy.js";
import { countCancellation, loadSession } from "../../src/state/sessions/session.js";
import { upgradeEntry } from "../../src/state/sessions/upgrade.js";
import { BACKENDS, createWorld } from "../support/world.js";

const SESSION = "main:desk:default:direct:1";
const replyTo = { account: "desk:default", conversation: { id: "1", kind: "direct" } };
const signal = new AbortController().signal;
const lookUp = defineTool({ name: "look_up", description: "Looks up.", input: z.object({}), run: () => "found" });

/** A worker, and a way in that the product does not have. */
async function openDesk({ backend, ownQueue }) {
  const world = await createWorld({ backend });
  const { channels: _, ...config } = world.config;
  const setup = setUpBot({ config, channels: [], tools: [lookUp], stateDir: world.stateDir, env: {} });
  const options = { accounts: [], log: pino({ level: "silent" }), secrets: new Secrets(), exclusive: true, ownQueue };
  const { services, close } = await openServices(setup, options);
  let worker;
  onTestFinished(async () => {
    await worker?.stop(0);
    await close();
  });

  async function ask(text, policy, overrides = {}) {
    const who = { account: { channelId: "desk" }, person: "desk:1", sender: { id: "1" }, replyTo, locale: "en" };
    const settings = settingsOf(partsOf(services), { agentId: "main", channelId: "desk", overrides });
    const entry = entryFor(who, await loadSession(services.store, SESSION), settings, {
      text,
      acceptedAtMs: services.store.now(),
      isOwner: false,
      space: "desk",
      policy: { ...policy, result: { to: "caller", id: text } },
    });
    return submit(services, { session: SESSION, entries: [entry] });
  }
  return { ...world, store: services.store, ask, work: () => (worker = runTurns(services)) };
}

describe.each(BACKENDS)("on %s", (backend) => {
  test("a new policy alone makes a way in that posts to a chat and gives its caller the result", async () => {
    const { ask, work, model, store } = await openDesk({ backend });
    work();
    await (await ask("private", SCRIPT)).follow(signal);
    model.script.push({ text: "Looking.", calls: [{ name: "look_up", input: {} }] }, { text: "The disk is full." });

    const alert = await ask("alert", { ...CHAT, history: "none", progress: "none", answer: "conclusion" });
    expect(await alert.follow(signal)).toMatchObject({
      kind: "answered",
      texts: ["The disk is full."],
      spend: { calls: 2 },
    });
    expect(JSON.stringify(model.requests.at(-1).body.messages.slice(1))).not.toContain("private");
    expect(await readHead(store, replyTo.account, "1")).toMatchObject({
      item: { markdown: "The disk is full." },
      isLast: true,
    });
  });

  test("a caller is handed the turn's messages in order, and the chat none", async () => {
    const { ask, work, model, store } = await openDesk({ backend });
    const step = { calls: [{ name: "look_up", input: {} }] };
    model.script.push(...Array(11).fill(step), { error: { status: 401 } });
    const { follow } = await ask("go", SCRIPT, { verbose: "on" });
    work();

    const messages = [];
    expect(await follow(signal, (message) => messages.push(message))).toMatchObject({ reason: "bad_credentials" });
    await follow(signal, (message) => messages.push(message));
    expect(messages.map(({ kind }) => kind)).toEqual([...Array(11).fill("tool"), "notice"]);
    expect(messages.at(-1).text).toBe(en.failure.bad_credentials);
    expect(await readHead(store, replyTo.account, "1")).toBeUndefined();
  });

  test("entries that wait together each get their own result, stopped or answered", async () => {
    const { ask, work, store } = await openDesk({ backend });
    const both = async (...texts) => {
      const runs = [];
      for (const text of texts) runs.push(await ask(text, CHAT, { queue: "collect" }));
      return runs;
    };
    const stopped = await both("one", "two");
    await store.commit({ changes: [countCancellation(SESSION, "stops")] });
    const answered = await both("three", "four");
    work();

    expect(await Promise.all([...stopped, ...answered].map(({ follow }) => follow(signal)))).toMatchObject([
      { kind: "stopped" },
      { kind: "stopped" },
      { texts: ["echo: three"] },
      { texts: ["echo: four"] },
    ]);
  });
});

test.each([
  [false, [SESSION]],
  [true, []],
])("with a queue of its own (%s), a script's turn is kept from other processes' sweeps", async (ownQueue, pending) => {
  const { ask, store } = await openDesk({ ownQueue });
  await ask("hi", SCRIPT);
  expect(await pendingSessions(store, replyTo.account)).toEqual(pending);
});

test.each([
  [{}, CHAT],
  [{ unattended: true }, { approver: "nobody", sendsToChat: true }],
  [{ unattended: true, channelId: "cli" }, SCRIPT],
  [{ replyTo: { account: "web:default" } }, { progress: "stream", isWatched: true }],
  [
    { scheduled: { id: "a", cause: "job", history: "tail" } },
    { cause: "job", history: "tail", files: "all", payer: "sender", result: { to: "schedule", run: { id: "a" } } },
  ],
  [
    { scheduled: { cause: "heartbeat", history: "none", beat: { lightContext: true, delivers: false } } },
    { history: "none", files: "checklist", payer: "heartbeat", result: { run: { beat: { delivers: false } } } },
  ],
])("an entry that 0.2.0 stored with %j gets its policy", (fields, policy) => {
  expect(upgradeEntry({ kind: "message", channelId: "desk", replyTo, ...fields }).policy).toMatchObject(policy);
});

test("the turn names no way in", () => {
  const files = readdirSync("src/chat/turn", { recursive: true }).filter((name) => name.endsWith(".ts"));
  const named = /scheduled|beat\b|hasChatLog|unattended|\b(WEB|CLI|CHAT|WEB_CHAT|SCRIPT|JOB)\b|policy\.cause [!=]==/;
  expect(files.length).toBeGreaterThan(0);
  expect(files.filter((name) => named.test(readFileSync(`src/chat/turn/${name}`, "utf8")))).toEqual([]);
});
