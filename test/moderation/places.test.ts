import { defineTool } from "natter";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { startBot } from "../support/bot.js";
import { MEMBER } from "../support/world.js";
import { startCommunity } from "./support.js";

const tool = (name) => defineTool({ name, description: "Works.", input: z.object({}), run: () => "Done." });

describe("a group and its topics", () => {
  test("each has its prompt, and a topic's tools are within its group's", async () => {
    const topics = { billing: { prompt: "Talk of money.", tools: { deny: ["ship"] } } };
    const groups = { shop: { prompt: "Talk of goods.", tools: { allow: ["ship", "bill"] }, topics }, other: {} };
    const chat = await startCommunity(groups, { tools: ["ship", "bill", "dance"].map(tool) });
    async function seenIn(where) {
      await chat.say("hello", where);
      const { system, tools } = chat.model.requests.at(-1);
      return [system.match(/Talk of \w+/g), tools.map(({ name }) => name).sort()];
    }

    expect(await seenIn({ group: "shop" })).toEqual([["Talk of goods"], ["bill", "ship"]]);
    expect(await seenIn({ group: "shop", thread: "constructor" })).toEqual([["Talk of goods"], ["bill", "ship"]]);
    expect(await seenIn({ group: "shop", thread: "billing" })).toEqual([["Talk of money"], ["bill"]]);
    expect(await seenIn({ group: "other", thread: "billing" })).toEqual([null, expect.arrayContaining(["dance"])]);
  });

  test("a Telegram topic has its own model, which /model can still change", async () => {
    const groups = { "-100": { requireMention: false, topics: { 5: { model: "deep" } } } };
    const bot = await startBot({ config: { channels: { telegram: { groups } } } });
    async function modelIn(topic, text = "hello") {
      const chat = { id: -100, type: "supergroup" };
      await bot.say(text, { from: MEMBER, chat, is_topic_message: true, message_thread_id: topic });
      return bot.lastRequest().body.model;
    }
    expect([await modelIn(5), await modelIn(6), await modelIn(5, "/model mock/smart hello")]).toEqual([
      "deep",
      "smart",
      "smart",
    ]);
  });

  test("each says whether it needs a mention, whether it is open, and how much it keeps", async () => {
    const topics = { free: { requireMention: false }, shut: { enabled: false }, brief: { historyLimit: 1 } };
    const chat = await startCommunity({ shop: { topics } });
    const aside = (text, thread) => chat.say(text, { group: "shop", thread, addressed: false });

    expect(await aside("hello")).toEqual([]);
    expect(await aside("hello", "free")).toEqual(["On hello"]);
    expect(await chat.say("hello", { group: "shop", thread: "shut" })).toEqual([]);
    expect(chat.logs.at(-1).msg).toBe(
      "Ignored a mention in topic shut of group shop, which is closed by enabled: false.",
    );

    for (const text of ["older", "newer"]) await aside(text, "brief");
    await chat.say("what?", { group: "shop", thread: "brief" });
    expect(chat.lastView()).toContain("newer");
    expect(chat.lastView()).not.toContain("older");
  });

  test.each([
    [{}, ["On more"]],
    [{ requireMentionInThreads: true }, []],
    [{ topics: { 1: { requireMention: true } } }, []],
  ])("with %j, talk in a thread that the bot has joined gets %j", async (shop, replies) => {
    const chat = await startCommunity({ shop });
    await chat.say("hello", { group: "shop", thread: "1" });
    expect(await chat.say("more", { group: "shop", thread: "1", addressed: false })).toEqual(replies);
  });

  test("a group can make all its people members, there alone", async () => {
    const chat = await startCommunity({ team: { members: ["*"] }, lobby: {} });
    expect((await chat.say("/whoami", { from: "ann", group: "team" })).join()).toMatch(/member/i);
    expect((await chat.say("/whoami", { from: "ann", group: "lobby" })).join()).not.toMatch(/member/i);
  });

  test.each([
    [{ shop: { model: "scripted" } }, 'there is no model "scripted"'],
    [{ shop: { topics: { 1: { tools: { deny: ["exce"] } } } } }, "exce"],
    [{ shop: { moderators: ["@ann"] } }, "can match nobody"],
    [{ "*": { moderators: ["role:admin"] } }, "listed by its id"],
    [{ "*": { members: ["*"] } }, "listed by its id"],
  ])("%j stops the start", async (groups, message) => {
    await expect(startCommunity(groups)).rejects.toThrow(message);
  });
});

describe("bindings and targets", () => {
  const agents = { list: ["main", "byTopic", "byRole"].map((name) => ({ id: name.toLowerCase(), name })) };
  const bindings = [
    { agentId: "byrole", match: { channel: "test", roles: ["staff"] } },
    { agentId: "bytopic", match: { channel: "test", peer: { kind: "group", id: "shop" }, topic: "5" } },
  ];

  test("the most specific binding wins, and a role counts only in a group that is listed by id", async () => {
    const chat = await startCommunity({ shop: {}, "*": {} }, { config: { agents, bindings } });
    async function agentFor(how) {
      await chat.say("hello", { from: "ann", group: "shop", ...how });
      return chat.model.requests.at(-1).system.match(/byTopic|byRole/)?.[0];
    }
    expect(await agentFor({})).toBeUndefined();
    expect(await agentFor({ roles: ["staff"] })).toBe("byRole");
    expect(await agentFor({ roles: ["staff"], thread: "5" })).toBe("byTopic");
    expect(await agentFor({ roles: ["staff"], group: "homemade" })).toBeUndefined();
  });

  test("a pause holds for every agent that answers in the conversation", async () => {
    const chat = await startCommunity({ shop: {} }, { config: { agents, bindings } });
    await chat.say("/pause", { group: "shop", roles: ["staff"] });
    expect(await chat.say("hello", { from: "ann", group: "shop" })).toEqual([]);
  });

  test("a heartbeat reports to a topic", async () => {
    const heartbeat = { every: "1h", target: "test", to: "shop", thread: "5" };
    const files = { "HEARTBEAT.md": "- Look at the stock." };
    const chat = await startCommunity({ shop: {} }, { config: { agents: { defaults: { heartbeat } } }, files });
    chat.model.script.push({ text: "Plums are out." });
    await chat.advance("1h");
    expect(chat.sent).toMatchObject([{ to: "shop", thread: "5", text: "Plums are out." }]);
  });
});
