import { expect, test } from "vitest";
import { renderRich } from "../../channels/telegram/render-rich.js";
import { parseMarkdown } from "../../src/base/markdown/parse.js";
import { splitRichText } from "../../src/base/markdown/split.js";
import { startGateway } from "../gateway/support.js";
import { latch, never } from "../support/scratch.js";

const TABLE = "Prices:\n\n| Fruit | Cost |\n| --- | --: |\n| <b> @anna | 3 |";
const streaming = { config: { channels: { telegram: { streaming: { mode: "partial" } } } } };
const methods = ({ telegram }) => telegram.calls.map(({ method }) => method);

test.each([
  [
    TABLE,
    '<p>Prices:</p><table bordered><tr><th align="left">Fruit</th><th align="right">Cost</th></tr>' +
      '<tr><td align="left">&lt;b&gt; <code>@anna</code></td><td align="right">3</td></tr></table>',
  ],
  [
    "So $a_1 < b$,\nand\n\n$$\nx^2\n$$",
    "<p>So <tg-math>a_1 &lt; b</tg-math>,<br>and</p><tg-math-block>x^2</tg-math-block>",
  ],
  ["`$a_1$` costs $5 or $6\n\n```\n$$x$$\n```\n\n    $$y$$", undefined],
])("the rich message for %j", (markdown, html) => {
  expect(renderRich(parseMarkdown(markdown))).toBe(html);
});

test("a table that is cut in two goes as code, and not twice", () => {
  const pieces = splitRichText(parseMarkdown(`| a |\n| - |\n${"| some words |\n".repeat(20)}`), { maxLength: 150 });
  expect(pieces.map(renderRich)).toEqual([undefined, undefined]);
});

test("a table goes as a rich message, and as code on a server that has none", async () => {
  const bot = await startGateway();
  bot.model.script.push({ text: TABLE }, { text: TABLE }, { text: TABLE });
  expect(await bot.say("one")).toEqual(["Prices:\nFruit Cost \n<b> @anna 3"]);

  bot.telegram.hasRichMessages = false;
  for (const text of ["two", "three"]) expect(await bot.say(text)).toEqual([expect.stringContaining("-+-")]);
  expect(methods(bot).filter((method) => method === "sendRichMessage")).toHaveLength(2);
});

test.each([true, false])("in a group, a draft becomes its table (rich messages: %s)", async (hasRichMessages) => {
  const bot = await startGateway({
    config: { channels: { telegram: { groupPolicy: "open", streaming: { mode: "partial" } } } },
  });
  bot.telegram.hasRichMessages = hasRichMessages;
  const gate = latch();
  bot.model.script.push({ text: ["Here. ", gate, TABLE] });
  bot.telegram.say(1, "@test_bot prices", { chat: { id: -1, type: "supergroup" } });
  await expect.poll(() => bot.telegram.chat(-1)).toHaveLength(1);
  gate.open();
  const shown = () => bot.telegram.chat(-1).map(({ text }) => text);
  await expect.poll(shown).toEqual([expect.stringContaining(hasRichMessages ? "Fruit Cost" : "-+-")]);
});

test.each([
  ["the owner", 1],
  ["a guest", 9],
])("the button under a draft stops the turn of %s", async (_, id) => {
  const bot = await startGateway({
    config: { channels: { telegram: { dmPolicy: "open", streaming: { mode: "partial" } } } },
  });
  bot.model.script.push({ text: ["Once upon a time", never()] });
  bot.telegram.say(id, "a story");
  await expect.poll(() => bot.telegram.drafts.size).toBe(1);
  bot.telegram.stopDraft(id);
  await expect
    .poll(() => bot.telegram.chat(id).map(({ text }) => text))
    .toContainEqual(expect.stringMatching(/Stopped/));
});

test.each([
  ["silence is cleared", "</think>NO_REPLY", [], 1],
  ["an answer is left to that", " again.", ["Let me see again."], 0],
])("a draft that ends in %s", async (_, rest, shown, deletions) => {
  const bot = await startGateway(streaming);
  const gate = latch();
  bot.model.script.push({ text: ["Let me see", gate, rest] });
  bot.telegram.say(1, "hm");
  await expect.poll(() => bot.telegram.drafts.size).toBe(1);
  gate.open();
  await expect.poll(() => [bot.telegram.drafts.size, bot.shown()]).toEqual([0, shown]);
  await bot.say("/status");
  expect(methods(bot).filter((method) => method === "deleteMessage")).toHaveLength(deletions);
});

test("a thumb on an answer is feedback, until it is changed for another emoji", async () => {
  const bot = await startGateway();
  const web = await bot.join();
  const total = async () => (await web.call("feedback.report", {})).total;
  await bot.say("hello");
  await bot.say("/status");
  const [answer] = bot.telegram.chat(1);
  bot.telegram.react(1, answer, ["👎"]);
  await expect.poll(total).toEqual({ up: 0, down: 1 });
  bot.telegram.react(1, answer, ["🔥"], ["👎"]);
  await expect.poll(total).toEqual({ up: 0, down: 0 });
});
