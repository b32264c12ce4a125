import { defineTool } from "natter";
import { expect, test } from "vitest";
import { z } from "zod";
import { parseMarkdown } from "../../src/base/markdown/parse.js";
import { withToolLine } from "../../src/chat/reply/answer.js";
import { toolEndBubbles } from "../../src/chat/reply/bubbles.js";
import { startBot } from "../support/bot.js";
import { latch } from "../support/scratch.js";
import { API_KEY, MEMBER, OWNER } from "../support/world.js";

const GROUP = { id: -5, type: "supergroup" };
const lookUp = (order) => ({ calls: [{ name: "look_up", input: { order } }] });

/** Its tool runs until `finish` is called. */
async function slowBot(defaults = {}) {
  let running = latch();
  const tool = defineTool({
    name: "look_up",
    description: "Finds an order.",
    input: z.object({ order: z.string() }),
    summarize: ({ order }) => `order ${order}`,
    run: () => running.then(() => "the output"),
  });
  const telegram = { streaming: { mode: "partial" }, groups: { [GROUP.id]: { requireMention: false } } };
  const chat = await startBot({ tools: [tool], config: { agents: { defaults }, channels: { telegram } } });
  const callsOf = (name, chatId) =>
    chat.telegram.calls.filter(({ method, params }) => method === name && Number(params.chat_id) === chatId);
  return {
    ...chat,
    callsOf,
    drafts: (chatId = OWNER) => callsOf("sendMessageDraft", chatId).map(({ params }) => params.text),
    finish() {
      running.open();
      running = latch();
    },
  };
}

test.each([
  ["an owner the label", OWNER, "explain", "🔧 Look up: order [secret]"],
  ["an owner the arguments too", OWNER, "raw", '🔧 Look up: order [secret], {"order":"[secret]"}'],
  ["anyone else the name alone", MEMBER, "raw", "🔧 Look up"],
])("while a tool runs, the draft shows %s", async (_, from, toolProgressDetail, line) => {
  const chat = await slowBot({ toolProgressDetail });
  chat.model.script.push({ ...lookUp(API_KEY), text: "<think>Hidden.</think>Let me see." }, { text: "Shipped." });
  const { settled } = await chat.send("where is it?", { from });

  await expect.poll(() => chat.drafts(from).at(-1)?.replaceAll("&quot;", '"')).toBe(`Let me see.\n\n${line}`);
  chat.finish();
  await settled();
  expect(chat.shown(from)).toEqual(["Let me see.\n\nShipped."]);
  expect(chat.drafts(from).join()).not.toMatch(/Hidden|the output/);
});

test.each([
  ["Shipped.", ["Shipped."]],
  ["NO_REPLY", []],
])("where a draft is a message, one serves all the steps, and %j leaves %j", async (text, left) => {
  const chat = await slowBot();
  chat.model.script.push(lookUp("A7"), lookUp("B8"), { text });
  const { settled } = await chat.send("@test_bot where are they?", { chat: GROUP });

  await expect.poll(() => chat.shown(GROUP.id)).toEqual(["🔧 Look up"]);
  chat.finish();
  await expect.poll(() => chat.callsOf("editMessageText", GROUP.id)).not.toEqual([]);
  expect(chat.callsOf("sendMessage", GROUP.id)).toHaveLength(1);
  chat.finish();
  await settled();
  await expect.poll(() => chat.shown(GROUP.id)).toEqual(left);
  expect(chat.callsOf("sendMessage", GROUP.id)).toHaveLength(1 + left.length);
});

test("there is no line beside a bubble, or for talk that was not meant for the bot", async () => {
  const chat = await slowBot();
  chat.model.script.push(lookUp("A7"), lookUp("A7"), lookUp("A7"));
  await chat.send("/v on where is it?");
  await chat.send("has anyone seen it?", { chat: GROUP });
  await chat.untilModelIsAsked(2);

  // This line is due after both of theirs would have been.
  await chat.send("where is it?", { from: MEMBER });
  await expect.poll(() => chat.drafts(MEMBER)).not.toEqual([]);
  expect([chat.drafts(), chat.shown(), chat.shown(GROUP.id)]).toEqual([[], ["🔧 Look up: order A7"], []]);
  chat.finish();
});

test("a line is not read as Markdown", () => {
  const line = "🛠️ Exec: rm *.a *.b `x` [y](https://example.com) C:\\a\\.b &amp; <b> __init__";
  expect(parseMarkdown(withToolLine(["NO_REPLY"], line))).toEqual({ text: line, spans: [] });
});

test("a failed tool is marked, in a language whose text has no mark too", () => {
  const texts = { turn: { toolFailed: (tool) => `${tool} a échoué` } };
  const [{ text }] = toolEndBubbles({ title: "Read" }, { failed: true }, { verbose: "on", texts });
  expect(text).toBe("⚠ Read a échoué");
});
