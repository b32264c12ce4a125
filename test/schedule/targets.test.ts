import { createBot, renderPlainText } from "natter";
import { describe, expect, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { slack } from "../../channels/slack/index.js";
import { telegram } from "../../channels/telegram/index.js";
import { listRequests } from "../../src/state/pairing/pairing.js";
import { noteChange, putSchedule } from "../../src/state/schedules/schedules.js";
import { startGateway } from "../gateway/support.js";
import { BACKENDS, OWNER, STRANGER } from "../support/world.js";
import { openBeside } from "./beside.js";

/** A bot with a second channel, whose ids do not show what they name. */
async function start(backend, { desk: settings, ...telegram } = {}) {
  let context;
  const desk = {
    id: "desk",
    settings,
    format: { maxLength: 1000, render: renderPlainText },
    start(given) {
      context = given;
    },
    send() {},
  };
  const commands = { ownerAllowFrom: [`telegram:${OWNER}`, "desk:owner"] };
  const bot = await startGateway({ backend, channels: [desk], config: { commands, channels: { telegram } } });
  const client = await bot.join();
  return {
    bot,
    client,
    add: (to) => client.call("cron.add", { prompt: "Tea.", at: "1d", to }),
    async sayAtDesk(from, group) {
      await expect.poll(() => context).toBeDefined();
      const conversation = { id: group ?? `chat-of-${from}`, kind: group ? "group" : "direct" };
      const message = { id: crypto.randomUUID(), conversation, sender: { id: from }, addressed: true, text: "hi" };
      await (await context.receive(message)).settled();
    },
  };
}

describe.each(BACKENDS)("on %s", (backend) => {
  test("a job for a person on an open account is theirs", async () => {
    const open = { dmPolicy: "open", groupPolicy: "open" };
    const { add, sayAtDesk } = await start(backend, { ...open, desk: open });
    expect(await add(`telegram:${STRANGER}`)).toMatchObject({ person: `telegram:${STRANGER}` });
    expect(await add("telegram:-5")).toMatchObject({ person: `telegram:${OWNER}`, chat: "-5" });

    await expect(add("desk:ann")).rejects.toThrow("cannot tell whose chat that is");
    await sayAtDesk("ann");
    await sayAtDesk("ann", "team");
    expect(await add("desk:ann")).toMatchObject({ person: "desk:ann" });
    expect(await add("desk:team")).toMatchObject({ person: "desk:owner", chat: "team" });
  });

  test("a job for a person's direct chat is in the zone that they chose, and one for a group in the bot's", async () => {
    const { bot, client } = await start(backend, { groups: { "-5": {} } });
    await bot.say("/timezone Asia/Tehran");
    const add = async (more) => (await client.call("cron.add", { prompt: "Tea.", cron: "0 9 * * *", ...more })).when;
    expect(await add()).toContain("09:00 (Asia/Tehran)");
    expect(await add({ timeZone: "Europe/Berlin" })).toContain("09:00 (Europe/Berlin)");
    expect(await add({ to: "telegram:-5" })).not.toContain("Tehran");
  });

  test("a revoked person's id is not taken for a group's", async () => {
    const { bot, client, add, sayAtDesk } = await start(backend, {
      dmPolicy: "pairing",
      groups: { "-5": {} },
      desk: { groups: { team: {} } },
    });
    await bot.say("hi", { from: STRANGER });
    await sayAtDesk("ann");

    const requests = await listRequests((await openBeside(bot)).store);
    expect(requests).toHaveLength(2);
    for (const { code, person } of requests) {
      await client.call("pairing.approve", { code });
      expect(await add(person)).toMatchObject({ person });
      await client.call("pairing.revoke", { person });
      await expect(add(person)).rejects.toThrow(`The bot does not answer in ${person}`);
    }
  });

  test("a job for an id that can match nothing is refused, and a stored one is not paid for", async () => {
    const { bot, client, add } = await start(backend, { groupPolicy: "open" });
    for (const id of ["-100123:topic:7", "@news", "", " -5", "1e3", "0", "-5.0"])
      await expect(add(`telegram:${id}`)).rejects.toThrow("can match nothing on telegram. Give a person's id");
    await expect(add("desk:")).rejects.toThrow("can match nothing on desk");
    expect((await client.call("cron.list", {})).jobs).toEqual([]);

    const { store } = await openBeside(bot);
    for (const id of ["-100123:topic:7", String(STRANGER)]) {
      const replyTo = { account: "telegram:default", conversation: { id, kind: "group" } };
      const creator = { person: `telegram:${OWNER}`, locale: "en", timeZone: "UTC", isNamedByOperator: true };
      const task = { kind: "job", prompt: "Tea.", replyTo, ...creator };
      const job = { id: "old", task, timing: { kind: "every", everyMs: 1e9 }, dueAtMs: Date.now() + 1e9 };
      await store.commit({ changes: [...putSchedule(job), noteChange("old")] });
      expect(JSON.stringify(await client.call("cron.run", { id: "old" }))).toContain("skipped");
    }
    expect(bot.model.requests).toEqual([]);
  });
});

const PLATFORMS = {
  telegram: (settings) => telegram({ botToken: "1:a", ...settings }),
  discord: (settings) => discord({ token: "a.b.c", ...settings }),
  slack: (settings) => slack({ botToken: "xoxb-1", appToken: "xapp-1", ...settings }),
};

const PLACES = {
  "heartbeat.to": (target, to) => ({ config: { agents: { defaults: { heartbeat: { target, to } } } } }),
  groups: (_, id) => ({ settings: { groups: { [id]: {} } } }),
  "a direct peer": (channel, id) => boundTo(channel, { kind: "direct", id }),
  "a group peer": (channel, id) => boundTo(channel, { kind: "group", id }),
};

const boundTo = (channel, peer) => ({ config: { bindings: [{ agentId: "main", match: { channel, peer } }] } });

test.each([
  ["telegram", "heartbeat.to", ["5", "-100123", "telegram:-100123"], ["-100123:topic:7", "news", "slack:C1"]],
  ["telegram", "groups", ["-100123", "*"], ["-100123:topic:7", "100123", "telegram:-100123", "@news"]],
  ["telegram", "a direct peer", ["5"], ["-5", "telegram:5", "*"]],
  ["telegram", "a group peer", ["-5"], ["5", "-100123:topic:7"]],
  ["discord", "heartbeat.to", ["812345678901234567"], ["channel:812345678901234567", "#general"]],
  ["discord", "groups", ["812345678901234567"], ["general", "1/2"]],
  ["slack", "heartbeat.to", ["U01", "C01", "D01"], ["#general", "T01"]],
  ["slack", "groups", ["C01", "G01", "T01"], ["general", "U01", "D01"]],
  ["slack", "a direct peer", ["U01"], ["D01"]],
  ["slack", "a group peer", ["C01"], ["T01", "c01"]],
])("on %s, %s takes %j, and %j stop the start", (platform, place, good, bad) => {
  const creating = (id) => () => {
    const { config, settings } = PLACES[place](platform, id);
    return createBot({ channels: [PLATFORMS[platform](settings)], env: {}, config });
  };
  for (const id of good) expect(creating(id)).not.toThrow();
  for (const id of bad) expect(creating(id)).toThrow(`"${id}" can match nothing on ${platform}. Give a`);
});
