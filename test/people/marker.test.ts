import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { NatterError } from "natter";
import { describe, expect, test } from "vitest";
import { allEntries } from "../../src/state/sessions/look-back.js";
import { backUp } from "../state/back-up.js";
import { scratchFolder } from "../support/scratch.js";
import { BACKENDS } from "../support/world.js";
import { inThread, startDesk, TEAM_SESSION, team, tracesOf } from "./support.js";

const MARKERS = { ann: "ANNSWORD", bob: "BOBSWORD" };
const THREADS = { ann: "1", bob: "2" };
const PADDING = "and so on ".repeat(300);
const HOOK_TOKEN = "the-token-of-the-hook";

function configWithHooksAndKnowledge() {
  const docs = scratchFolder({ "hours.md": "Our opening hours are nine to five." });
  const hook = (who) => ({ token: `${HOOK_TOKEN}-${who}`, to: `desk:${who}`, prompt: "Explain this." });
  return { hooks: { ann: hook("ann"), bob: hook("bob") }, agents: { defaults: { knowledge: [docs] } } };
}

/** Each way in which a person's words come to be stored. `other` is the person who does not say them. */
const WAYS = {
  direct: (bot, who, word) => bot.say(who, word),
  beforeReset: (bot, who, word) => bot.say(who, word).then(() => bot.say(who, "/new")),
  undone: (bot, who, word) => bot.say(who, word).then(() => bot.say(who, "/undo")),
  asName: (bot, who, word) => bot.say(who, "hello", { ...team, sender: { id: who, name: word } }),
  group: (bot, who, word) => bot.say(who, word, team),
  aside: (bot, who, word) => bot.send(who, word, { ...team, addressed: false }),
  async overheard(bot, who, word, other) {
    await bot.send(who, word, { ...team, addressed: false });
    await bot.say(other, "what now?", team);
  },
  async thread(bot, who, word, other) {
    const sentAtMs = Date.now() - 1000;
    bot.threads.set(THREADS[who], [
      { id: `${who}-1`, sender: { id: who }, text: word, sentAtMs },
      { id: `${who}-2`, sender: { id: "bot" }, text: `about ${word}`, sentAtMs, isOwn: true },
    ]);
    await bot.say(other, "and here?", inThread(THREADS[who]));
  },
  async summary(bot, who, word, other) {
    await bot.say(who, `${PADDING}\n${word}`, team);
    await bot.say(other, `${PADDING}\ngo on`, team);
    await bot.say(other, "/compact", team);
  },
  file: (bot, who, word) => bot.say(who, "look", { attachments: [{ ref: `${word} inside`, name: `${word}.txt` }] }),
  groupFile: (bot, who, word) => bot.say(who, "look", { ...team, attachments: [{ ref: word, name: `${word}.txt` }] }),
  async note(bot, who, word) {
    bot.model.script.push({ call: "write", input: { path: "memory/plums.md", content: `plums ${word}` } });
    bot.model.script.push({ call: "memory_search", input: { query: "plums" } });
    await bot.say(who, "note it");
  },
  async job(bot, who, word) {
    bot.model.script.push({ call: "schedule", input: { action: "add", prompt: word, at: "2099-01-01T09:00" } });
    await bot.say(who, "remind me");
  },
  async edited(bot, who, word) {
    for (const where of [{}, team]) {
      const id = randomUUID();
      await bot.say(who, `${word} at first`, { ...where, id });
      await bot.say(who, `${word} corrected`, { ...where, id, editedAtMs: Date.now() });
    }
  },
  async editedAside(bot, who, word, other) {
    const aside = { ...team, id: randomUUID(), addressed: false };
    await bot.send(who, "nothing yet", aside);
    await bot.send(who, word, { ...aside, editedAtMs: Date.now() });
    await bot.say(other, "and now?", team);
  },
  async deleted(bot, who, word) {
    const id = randomUUID();
    await bot.say(who, word, { ...team, id });
    await bot.forget({ ...team, messageIds: [id] });
  },
  async retried(bot, who, word) {
    await bot.say(who, word, team);
    await bot.say(who, "/retry", team);
  },
  async paused(bot, who, word, other) {
    await bot.say(other, "/pause", team);
    await bot.say(who, word, team);
    await bot.say(other, "/resume", team);
  },
  /** The turn is parked, makes way for somebody else's, and is then approved. */
  async approved(bot, who, word, other) {
    bot.model.script.push({ text: `A refund for ${word}.`, call: "refund", input: { reason: word } });
    await bot.say(who, "refund me", team);
    await bot.say(other, "meanwhile", team);
    const request = () => bot.sent.find(({ text, buttons }) => buttons && text.includes(word));
    await expect.poll(request).toBeDefined();
    const [approve] = /\/approve \w+/.exec(request().text);
    await bot.say(other, approve, { conversation: { id: "managers", kind: "group" } });
    await bot.say(who, "thanks", team);
  },
  async posted(bot, who, word) {
    const headers = { authorization: `Bearer ${HOOK_TOKEN}-${who}` };
    expect((await fetch(`${bot.url}/hooks/${who}`, { method: "POST", headers, body: word })).status).toBe(202);
    await bot.call("message.send", { to: `desk:${who}`, message: word });
    await bot.say(who, "got it");
    // While the model can see a post, jobs and notes wait for a confirmation.
    await bot.say(who, "/new");
  },
  async knowledge(bot, who, word) {
    bot.model.script.push({ call: "memory_search", input: { query: `opening hours ${word}` } });
    await bot.say(who, "when?", team);
    expect(bot.lastRequest()).toContain("nine to five");
  },
  async rated(bot, who, word) {
    await bot.say(who, "hello", team);
    await bot.rate({ ...team, messageId: String(bot.sent.length), sender: { id: who, name: word }, rating: "up" });
  },
  pluginValue: (bot, who, word) => bot.storage({ person: `desk:${who}` }).set("note", word),
  async botValue(bot, who, word, other) {
    await bot.storage("bot").set(`alias of ${who}`, "at first", { erasedWith: `desk:${other}` });
    await bot.storage("bot").set(`alias of ${who}`, word, { erasedWith: `desk:${who}` });
  },
  chatValue: (bot, who, word) =>
    bot.say(who, "hello").then(() => bot.storage({ conversation: { id: `dm-${who}` } }).set("note", word)),
  async undelivered(bot, who, word) {
    for (const [chat, where] of [[`dm-${who}`], ["team", team]]) {
      bot.refusals.set(chat, new NatterError("Blocked.", { code: "blocked" }));
      await bot.say(who, word, where);
      bot.refusals.clear();
    }
  },
};

/** These leave work unfinished, so they come last. */
async function leaveWorkWaiting(bot) {
  const word = MARKERS.ann;
  bot.model.script.push({ call: "refund", input: { reason: word } });
  await bot.say("ann", "refund me", inThread("asked"));
  await bot.say("bob", "meanwhile", inThread("asked"));
  await expect.poll(() => tracesOf(word, bot)).toContainEqual(expect.stringMatching(/^outbox-cursor:.*managers/));

  bot.refusals.set("managers", new Error("The platform is down."));
  bot.model.script.push({ call: "refund", input: { reason: word } });
  await bot.say("ann", "refund me", inThread("refund"));

  bot.refusals.set("dm-ann", new Error("The platform is down."));
  await bot.send("ann", word);
  await expect.poll(() => bot.store.length("outbox:desk%3Adefault:dm-ann:turns")).toBe(1);
  const releases = [await bot.hold("ann", word), await bot.hold("ann", word, team)];
  await bot.send("ann", word);
  await bot.send("ann", word, team);
  return () => releases.map((release) => release());
}

const everyStep = Object.keys(WAYS).flatMap((way) => ["ann", "bob"].map((who) => [way, who]));
const orders = fc.sample(fc.shuffledSubarray(everyStep, { minLength: everyStep.length }), { seed: 19, numRuns: 3 });

/** All that holds Bob's marker, or is stored under his id. A shared transcript is compared by his own messages. */
async function bobsData(bot) {
  const items = (await backUp(bot)).filter(({ key }) => key.includes("bob"));
  const lines = [];
  for await (const { position, entry } of allEntries(bot.store, TEAM_SESSION)) {
    if (entry.person === "desk:bob") lines.push([position, entry.text]);
    lines.push(...(entry.heard ?? []).filter(({ person }) => person === "desk:bob"));
  }
  const files = (await tracesOf(MARKERS.bob, bot)).filter((place) => place.startsWith("spaces/"));
  return { items: items.filter(({ key }) => !key.startsWith("recent-turns")), lines, files };
}

describe.each(BACKENDS)("on %s", (backend) => {
  test.each(orders.map((order, i) => [i, order]))(
    "an erased person's marker is nowhere, and all else is as it was, in order %i",
    async (_, order) => {
      const bot = await startDesk({ backend, config: configWithHooksAndKnowledge() });
      for (const [way, who] of order) await WAYS[way](bot, who, MARKERS[who], who === "ann" ? "bob" : "ann");
      const release = await leaveWorkWaiting(bot);

      const planted = (await tracesOf(MARKERS.ann, bot)).map((place) => place.split(/[:/.]/)[0]);
      const kinds = [
        "transcript",
        "inbox",
        "outbox",
        "undelivered",
        "schedule",
        "bot-value",
        "person-value",
        "chat-value",
        "spaces",
      ];
      expect(planted).toEqual(expect.arrayContaining(backend === "redis" ? kinds : [...kinds, "natter"]));
      const [before, { total }] = [await bobsData(bot), await bot.call("usage.cost", {})];

      const { review } = await bot.erase("ann");
      const sentBefore = bot.sent.length;
      release();
      bot.refusals.clear();

      expect(await tracesOf(MARKERS.ann, bot)).toEqual([]);
      expect(await tracesOf("ann by name", bot)).toEqual([]);
      expect(await bobsData(bot)).toEqual(before);
      expect((await bot.call("feedback.report", {})).latest).toMatchObject([{ person: "desk:bob" }]);
      expect((await bot.call("usage.cost", {})).total.nanoUsd).toBe(total.nanoUsd);
      expect(review).toContainEqual({ kind: "conversation", session: TEAM_SESSION, quotes: [] });

      const asked = bot.model.requests.length;
      bot.threads.set("again", bot.threads.get(THREADS.ann));
      for (const where of [team, inThread(THREADS.ann), inThread("again")]) await bot.say("bob", "anything?", where);
      bot.model.script.push({ call: "memory_search", input: { query: "plums" } });
      await bot.say("ann", "plums?");
      expect(bot.model.requests).toHaveLength(asked + 5);
      expect(JSON.stringify(bot.model.requests[asked])).toContain(MARKERS.bob);
      expect(JSON.stringify([bot.model.requests.slice(asked), bot.sent.slice(sentBefore)])).not.toContain(MARKERS.ann);
      expect(await tracesOf(MARKERS.ann, bot)).toEqual([]);
    },
  );
});
