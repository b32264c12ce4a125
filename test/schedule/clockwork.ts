import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createBot, ModelFailure, renderPlainText } from "natter";
import { pino } from "pino";
import { onTestFinished, vi } from "vitest";
import { waitingConversations } from "../../src/state/outbox/outbox.js";
import { readBeats } from "../../src/state/schedules/runs.js";
import { allScheduleIds, heartbeatId, loadSchedules, readChanges } from "../../src/state/schedules/schedules.js";
import { pendingSessions } from "../../src/state/sessions/inbox.js";
import { openEmbedded } from "../../src/storage/embedded/index.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { merge } from "../support/world.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const ACCOUNT = "desk:default";

/** A whole bot on SQLite under a fake clock. Its channel and model are in memory, as sockets need real timers. */
export async function startClockwork({
  now = "2027-06-01T08:00Z",
  heartbeat,
  config = {},
  files = {},
  ...extras
} = {}) {
  vi.useFakeTimers({ now: new Date(now), toFake: ["Date", "setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const folder = scratchFolder();
  const [workspace, stateDir] = [join(folder, "workspace"), join(folder, "state")];
  writeFiles(workspace, files);

  const model = { requests: [], script: [], respond: () => ({ text: "HEARTBEAT_OK" }) };
  const provider = {
    id: "fake",
    describeModel: () => ({ reasoning: true, longestCache: "long", cost: { input: 1, output: 1 } }),
    async call(request) {
      model.requests.push({ ...request, at: new Date().toISOString().slice(5, 16) });
      const { after, fail, call, ...answer } = model.script.shift() ?? model.respond(request);
      await after;
      if (fail) throw new ModelFailure(fail, "scripted");
      const toolCalls = call ? [{ id: "call", name: call.name ?? "schedule", arguments: JSON.stringify(call) }] : [];
      const usage = { input: 100, output: 10, cacheRead: 0, cacheWrite: 0, total: 110 };
      return { text: "", reasoning: "", toolCalls, usage, ending: "complete", ...answer };
    },
  };

  const sent = [];
  const typing = [];
  let receive;
  let bot;
  const admin = openEmbedded({ stateDir, log: pino({ level: "silent" }), exclusive: false });
  const { store } = admin;
  const schedules = async () => loadSchedules(store, await allScheduleIds(store));

  async function until(isMet) {
    for (vi.advanceTimersByTime(0); !(await isMet()); vi.advanceTimersByTime(0)) await sleep(1);
  }
  const ticked = async () =>
    (await readChanges(store, 1)).ids.length === 0 &&
    (await schedules()).every(({ dueAtMs, askedAtMs }) => dueAtMs > Date.now() && !askedAtMs);
  const idle = async () =>
    (await ticked()) &&
    (await pendingSessions(store, ACCOUNT)).length + (await waitingConversations(store, ACCOUNT)).length === 0;

  async function start(changes = {}) {
    const base = {
      agents: { defaults: { model: "fake/big", workspace, userTimezone: "UTC", heartbeat } },
      commands: { ownerAllowFrom: ["desk:owner"] },
      gateway: { port: 0 },
      desk: { allowFrom: ["ann", "bob"], groups: { team: {} }, pacing: false },
    };
    const { desk: settings, ...rest } = merge(merge(base, config), changes);
    const channel = {
      id: "desk",
      settings,
      format: { maxLength: 100_000, render: renderPlainText },
      start(context) {
        receive = context.receive;
      },
      send: ({ conversation, text }) =>
        void sent.push(`${[conversation.id, conversation.threadId ?? []].flat().join("/")}: ${text}`),
      showTyping: async ({ id }) => typing.push(id),
    };
    const logTo = { write() {} };
    bot = createBot({ ...extras, config: rest, channels: [channel], providers: [provider], stateDir, env: {}, logTo });
    await bot.start();
    // One commit more, so that the bot's own first ones are done.
    await store.commit({ changes: [] });
    await until(idle);
  }

  const send = (text, { from = "owner", group, threadId } = {}) =>
    receive({
      id: crypto.randomUUID(),
      conversation: { id: group ?? from, kind: group ? "group" : "direct", threadId },
      sender: { id: from },
      addressed: true,
      text,
    });

  onTestFinished(async () => {
    await bot?.stop();
    await admin.close();
  });
  await start();

  return {
    model,
    sent,
    typing,
    store,
    stateDir,
    workspace,
    schedules,
    send,
    until,
    settle: () => until(idle),
    async say(text, options) {
      await send(text, options);
      await until(idle);
    },
    /** Has the model call the schedule tool, and resolves with what the tool told it. */
    async useTool(call, options) {
      model.script.push({ call }, { text: "NO_REPLY" });
      await this.say("please", options);
      return model.requests.at(-1).messages.at(-1).text;
    },
    /** Stops at each due time on the way. With `busy`, it does not wait for turns to end. */
    async pass(durationMs, { busy = false } = {}) {
      for (const endMs = Date.now() + durationMs; Date.now() < endMs; ) {
        vi.advanceTimersByTime(Math.min(endMs, ...(await schedules()).map(({ dueAtMs }) => dueAtMs)) - Date.now());
        await until(busy ? ticked : idle);
      }
    },
    async restart({ downMs = 0, ...changes } = {}) {
      await bot.stop();
      vi.advanceTimersByTime(downMs);
      await start(changes);
    },
    times: () => model.requests.map(({ at }) => at),
    lastPrompt: () => JSON.stringify(model.requests.at(-1).messages),
    outcomes: async (agentId = "main") =>
      (await readBeats(store, heartbeatId(agentId))).map(({ outcome }) => outcome.reason ?? outcome.kind),
  };
}
