import { createBot, renderPlainText } from "natter";
import { expect, onTestFinished, test } from "vitest";
import { assembleBot } from "../../src/app/bot.js";
import { prepareSetup } from "../../src/app/setup/prepare.js";
import { putOff } from "../../src/chat/schedule/stranded.js";
import { mergeEnv } from "../../src/core/config/environment.js";
import { readBeats } from "../../src/state/schedules/runs.js";
import { allScheduleIds, heartbeatId, loadSchedule, putSchedule } from "../../src/state/schedules/schedules.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { BACKENDS, createWorld, MEMBER } from "../support/world.js";
import { openBeside } from "./beside.js";
import { DAY, HOUR, MINUTE } from "./clockwork.js";

const logTo = { write() {} };
const remindIn = (at) => ({ calls: [{ name: "schedule", input: { action: "add", at, prompt: "tea" } }] });

/** Has a bot on a local channel set itself a reminder, and resolves once that has come. */
async function remindLocally({ config: { channels: _, ...config }, stateDir, folder, model }, options) {
  const sent = [];
  const channel = {
    id: "terminal",
    format: { maxLength: 4000, render: renderPlainText },
    start: ({ receive }) =>
      void receive({
        id: "1",
        conversation: { id: "me", kind: "direct" },
        sender: { id: "me", isOwner: true },
        text: "remind me",
      }),
    send: ({ text }) => void sent.push(text),
  };
  model.script.push(remindIn("1s"), { text: "Will do." });
  const setup = prepareSetup({ config, plugins: [], channels: [], stateDir, home: folder, env: mergeEnv({}) }).value;
  const bot = assembleBot(setup, { channels: [channel], logTo, ...options });
  onTestFinished(() => bot.stop());
  await bot.start();
  await expect.poll(() => sent).toEqual(["Will do.", "echo: tea"]);
  await bot.stop();
}

test.each(BACKENDS)(
  "on %s, a local chat and a script leave a stopped server's turns, jobs and heartbeats alone",
  async (backend) => {
    const chat = await startBot({ backend, config: { agents: { defaults: { heartbeat: { every: "1h" } } } } });
    const { store, queue } = await openBeside(chat);
    chat.model.script.push(remindIn("1h"));
    await chat.say("remind me", { from: MEMBER });
    chat.model.script.push({ after: new Promise(() => {}) });
    await chat.send("waiting", { from: MEMBER });
    await chat.untilModelIsAsked(3);
    await chat.stop({ graceMs: 0 });

    const ids = await allScheduleIds(store);
    const due = await Promise.all(ids.map(async (id) => ({ ...(await loadSchedule(store, id)), dueAtMs: Date.now() })));
    await store.commit({ changes: due.flatMap(putSchedule) });
    for (const id of ids) await queue.alarms.set(id, Date.now());
    await queue.wake(`main:telegram:default:direct:${MEMBER}`);

    await remindLocally(chat, { ownWorkOnly: true });
    expect((await spawnIn(chat, ["agent", "--message", "script"]).ended).stdout).toBe("echo: script\n");
    expect(chat.model.requests.slice(3).map(({ said }) => said)).toEqual(["remind me", "remind me", "tea", "script"]);
    expect(await Promise.all(ids.map((id) => loadSchedule(store, id)))).toEqual(due);
    expect(due).toHaveLength(2);

    await chat.restart();
    await expect.poll(() => chat.shown(MEMBER).slice(1)).toEqual(["echo: waiting", "echo: tea"]);
  },
);

test.each(BACKENDS)("on %s, a terminal that is the server delivers its reminders", async (backend) => {
  await remindLocally(await createWorld({ backend }), {});
});

test("a web-only server on Redis has heartbeats", async () => {
  const world = await createWorld({
    backend: "redis",
    config: { agents: { defaults: { heartbeat: { every: "1s" } } } },
  });
  const { channels: _, ...config } = world.config;
  const bot = createBot({ config, channels: [], gateway: true, stateDir: world.stateDir, env: {}, logTo });
  onTestFinished(() => bot.stop());
  await bot.start();
  const { store } = await openBeside(world);
  await expect.poll(() => readBeats(store, heartbeatId("main"))).not.toEqual([]);
});

test("natter agent refuses a job, which it could not deliver", async () => {
  const world = await createWorld();
  world.model.script.push(remindIn("1h"));
  await spawnIn(world, ["agent", "--message", "remind me"]).ended;
  expect(world.model.requests[1].body.messages.at(-1).content).toContain("no chat to deliver a job to");
  expect(await allScheduleIds((await openBeside(world)).store)).toEqual([]);
});

test("a job whose account is gone is offered less and less often, and retired after a week", async () => {
  const { store } = await openBeside(await createWorld());
  const warnings = [];
  const task = { kind: "job", person: "gone:1", replyTo: { account: "gone:default" } };
  await store.commit({ changes: putSchedule({ id: "job", task, timing: { kind: "once", atMs: 0 }, dueAtMs: 0 }) });
  const waitAt = async (nowMs) =>
    (await putOff({ store, log: { warn: (text) => warnings.push(text) } }, await loadSchedule(store, "job"), nowMs)) -
    nowMs;

  expect([await waitAt(30 * DAY), await waitAt(36 * DAY)]).toEqual([MINUTE, HOUR]);
  expect(await allScheduleIds(store)).toEqual(["job"]);
  await waitAt(37 * DAY);
  expect(await allScheduleIds(store)).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining("waits 7 days"), expect.stringContaining("Removed")]);
});
