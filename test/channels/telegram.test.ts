import { expect, test } from "vitest";
import { restoreMarkdown } from "../../channels/telegram/entities.js";
import { toInbound } from "../../channels/telegram/inbound.js";
import { startBot } from "../support/bot.js";

const at = (type, offset, length, more) => ({ type, offset, length, ...more });

test.each([
  ["😀 run ls now", [at("code", 7, 2), at("bold", 0, 2)], "😀 run `ls` now"],
  ["a`b", [at("code", 0, 3)], "`` a`b ``"],
  ["see x = 1 ok", [at("pre", 4, 5, { language: "js" })], "see \n```js\nx = 1\n```\n ok"],
  ["one\ntwo\nreply", [at("code", 0, 3), at("blockquote", 0, 7)], "> `one`\n> two\nreply"],
  ["docs", [at("text_link", 0, 4, { url: "https://x.test" })], "[docs](https://x.test)"],
])("puts the Markdown back into %j", (text, entities, markdown) => {
  expect(restoreMarkdown(text, entities)).toBe(markdown);
});

const me = { id: 42, username: "Test_Bot" };
const inGroup = (fields) =>
  toInbound(
    { update_id: 1, message: { chat: { id: -1, type: "supergroup" }, from: { id: 7 }, text: "hi", ...fields } },
    me,
  );

test.each([
  [{ text: "hi @test_bot", entities: [at("mention", 3, 9)] }, true],
  [{ text: "/status@test_bot", entities: [at("bot_command", 0, 16)] }, true],
  [{ reply_to_message: { from: { id: 42 } } }, true],
  [{ text: "hi @test_bot2", entities: [at("mention", 3, 10)] }, false],
  [{ text: "@test_bot", entities: [at("code", 0, 9)] }, false],
  [{ reply_to_message: { from: { id: 42 }, forum_topic_created: {} } }, false],
])("in a group, %j addresses the bot: %s", (fields, addressed) => {
  expect(inGroup(fields).addressed).toBe(addressed);
});

test("a thread id counts only in a forum, and an anonymous admin is not the stand-in user", () => {
  expect(inGroup({ message_thread_id: 5 }).conversation.threadId).toBeUndefined();
  expect(inGroup({ sender_chat: { id: -1, title: "G" }, from: { id: 1087968824, is_bot: true } }).sender.id).toBe("-1");
  expect(inGroup({ text: undefined, new_chat_members: [{}] })).toBeUndefined();
});

test("an attachment gets a sentence, and the text beside it an answer", async () => {
  const chat = await startBot();
  expect(await chat.say(undefined, { photo: [{}], caption: "what is this?" })).toEqual([
    "I cannot open attachments here, only read text.",
    "echo: what is this?",
  ]);
});

test("recovers by itself from a polling conflict and a dropped connection, and says so once", async () => {
  const chat = await startBot();
  chat.telegram.failures.push({ method: "getUpdates", status: 409, times: 2 });
  await chat.say("one");
  expect(await chat.say("two")).toEqual(["echo: two"]);
  expect(chat.logs.filter(({ level }) => level === "error").map(({ msg }) => msg)).toEqual([
    "Another program is reading this bot's messages. Stop it, or give this one its own token.",
  ]);

  chat.telegram.dropConnections();
  expect(await chat.say("three")).toEqual(["echo: three"]);
  expect(JSON.stringify(chat.logs)).not.toMatch(/not-a-real-token|three/);
});
