import { randomUUID } from "node:crypto";
import { defineChannel, NatterError } from "natter";
import { expect, onTestFinished } from "vitest";
import { renderPlainText } from "../../src/base/markdown/rich-text.js";
import { markFlooding } from "../../src/state/intake/marks.js";
import { checkRate, noteToldSpent } from "../../src/state/moderation/limits.js";
import { claimCrowdWarning } from "../../src/state/pairing/pairing.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { startGateway } from "../gateway/support.js";
import { oddServer, untilListed } from "../mcp/support.js";
import { never } from "../support/scratch.js";
import { storeOf, timeZone } from "../usage/support.js";

const PRICES = { litellm_provider: "acme", input_cost_per_token: 1e-6, output_cost_per_token: 1e-5 };

/** A channel with every ability that makes the bot store something. `refusals` holds an error for each chat that fails. */
function deskChannel() {
  const sent = [];
  const refusals = new Map();
  let context;
  const channel = defineChannel({
    id: "desk",
    settings: { allowFrom: ["annika", "bertil"], groupPolicy: "open", pacing: false },
    format: { maxLength: 4000, render: renderPlainText },
    start: (given) => void (context = given),
    async send({ conversation, text }) {
      if (refusals.has(conversation.id)) throw refusals.get(conversation.id);
      return { messageId: String(sent.push(text)) };
    },
    drafts: { edit: async () => {}, delete: () => Promise.reject(new Error("Try again later.")) },
    download: async ({ ref }) => new Response(ref),
    fetchMissed: async () => [],
    async *findConversations() {},
  });

  function send(from, text, fields) {
    const conversation = { id: `dm-${from}`, kind: "direct" };
    const sender = { id: from, name: `${from} by name` };
    return context.receive({ id: randomUUID(), conversation, sender, text, addressed: true, ...fields });
  }
  return {
    channel,
    sent,
    refusals,
    send,
    /** Rates the bot's latest message. */
    rate: (from) =>
      context.rate({
        conversation: { id: `dm-${from}`, kind: "direct" },
        messageId: String(sent.length),
        sender: { id: from },
        rating: "up",
      }),
    storage: (owner) => context.storage(owner),
    say: async (...message) => (await send(...message)).settled(),
  };
}

/**
 * A bot that has used every feature that stores something, and is left in mid-work. Annika and Bertil do the same things in
 * their direct chats, and all that either of them says there starts with their id and "says".
 */
export async function startBusyBot(backend) {
  const desk = deskChannel();
  const catalog = await serveOnLoopback((_, response) => sendJson(response, 200, { "acme/one": PRICES }));
  onTestFinished(() => catalog.close());
  const config = {
    agents: { defaults: { userTimezone: timeZone, models: { "acme/one": {} } } },
    commands: { ownerAllowFrom: ["telegram:1", "desk:bertil", "desk:annika"] },
    budgets: { sender: { daily: { tokens: 1e7 } }, agent: { daily: { tokens: 1e8 } } },
    mcp: { servers: { odd: oddServer().settings } },
    models: { pricing: { enabled: true, catalogs: { litellm: catalog.url, openrouter: catalog.url } } },
  };
  const files = { "HEARTBEAT.md": "- Look at the garden." };
  const providers = [{ id: "acme", priceListing: () => ({ litellm: "acme" }), call: never }];
  const bot = await startGateway({ backend, config, files, providers, channels: [desk.channel] });
  const [web, store] = await Promise.all([bot.join(), storeOf(bot), untilListed(bot)]);
  const { script } = bot.model;

  await bot.say("hello");
  await web.call("heartbeat.run", {});
  await web.call("agent.run", { sessionId: "script", message: "a script says hello" });
  await web.say("web says hello", { attachments: [{ name: "a.txt", data: btoa("plums") }] });
  await web.call("chat.rename", { title: "web says plums" });

  script.push({ text: "I wonder.</think>Done." });
  await desk.say("bertil", "in a thread", { conversation: { id: "team", kind: "thread", threadId: "1" } });

  const team = { conversation: { id: "team", kind: "group" } };
  await desk.send("erik", "an aside", { ...team, addressed: false });
  await desk.say("bertil", "in a group", team);
  const lobby = { conversation: { id: "lobby", kind: "group" }, addressed: false };
  for (const who of ["annika", "bertil"]) await desk.send(who, `${who} says in passing`, lobby);

  script.push({ calls: [{ name: "schedule", input: { action: "add", prompt: "to be confirmed", at: "1d" } }] });
  await desk.say("bertil", "after a guest", team);

  for (const stranger of ["carl", "dagny"]) await desk.say(stranger, "May I?");
  const { requests } = await web.call("pairing.list", {});
  await web.call("pairing.approve", {
    code: requests.find(({ person }) => person === "desk:carl").code,
    asOwner: true,
  });

  for (const who of ["annika", "bertil"]) {
    await desk.say(who, "/think high");
    await desk.storage({ person: `desk:${who}` }).set("note", `${who} says keep this`);
    await desk.storage({ conversation: { id: `dm-${who}` } }).set("note", `${who} says this too`, { ttlMs: 3_600_000 });
    await desk.storage("bot").set("sync token", 7);
    await desk.storage("bot").set(`badge ${who[0]}`, who, { erasedWith: `desk:${who}` });
    await desk.say(who, `${who} says look`, { attachments: [{ ref: `${who} says in a file`, name: "b.txt" }] });

    const input = { action: "add", prompt: `${who} says water the plants`, at: "2099-01-01T09:00" };
    script.push({ calls: [{ name: "schedule", input }] }, { text: "I will." });
    await desk.say(who, `${who} says remind me`);
    await desk.rate(who);

    desk.refusals.set(`dm-${who}`, new NatterError("Blocked.", { code: "blocked" }));
    await desk.say(who, `${who} says what cannot be delivered`);
    desk.refusals.clear();
  }

  for (const who of ["annika", "bertil"]) {
    const draft = `A draft for ${who}`;
    script.push({ text: [`I wonder.</think>${draft}`, never()] });
    await desk.send(who, `${who} says what takes long`);
    await expect.poll(() => desk.sent).toContainEqual(expect.stringContaining(draft));
    await desk.send(who, `${who} says what waits`);

    desk.refusals.set(`dm-${who}`, new Error("The platform is down."));
    await desk.send(who, "/whoami");
  }

  await web.call("bans.add", { person: "desk:troll" });
  for (const who of ["annika", "bertil"]) {
    const person = `desk:${who}`;
    const replyTo = { account: "desk:default", conversation: { id: `dm-${who}` } };
    const { changes } = await checkRate(store, person, { chat: "lobby", act: "1", atMs: store.now(), limit: 10 });
    await store.commit({ changes: [...changes, await noteToldSpent(store, { person, replyTo }, "spent")] });
  }

  // These two are stored only after hundreds of messages.
  await claimCrowdWarning(store);
  const floods = ["annika", "bertil"].map((who) => markFlooding({ key: "a-group", stops: 0 }, `desk:${who}`));
  await store.commit({ changes: floods });

  return { ...bot, store };
}
