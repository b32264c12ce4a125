import { expect, test } from "vitest";
import { format } from "../../channels/slack/render.js";
import { asTyped } from "../../channels/slack/text.js";
import { layOut } from "../../src/chat/outbox/layout.js";
import { readSlackMessage } from "../../src/testing/slack-blocks.js";
import { SlackRates } from "../../src/testing/slack-rules.js";

const names = new Map([
  ["U1", "Mina K"],
  ["U2", "x /think high"],
]);

test.each([
  ["a &lt; b &amp;&amp; c &gt; d, &amp;lt; &lt;@U1&gt;", "a < b && c > d, &lt; <@U1>"],
  ["<@U1> <@U3|old> <@U4>", "@Mina K @old @U4"],
  ["ask <@U2>", "ask @x think high"],
  ["<#C1|general> <#C2|> <!here> <!here|here> <!subteam^S1|@ops>", "#general #C2 @here @here @ops"],
  ["<https://x.test/?a=1&amp;b=2> <https://x.test|docs>", "https://x.test/?a=1&b=2 [docs](https://x.test)"],
  ["<http://setup.py|setup.py> <mailto:a@x.test|a@x.test>", "setup.py a@x.test"],
])("%j was typed as %j", (text, typed) => expect(asTyped(text, names)).toBe(typed));

const rendered = (markdown) => layOut({ markdown }, format).map((piece) => JSON.parse(format.render(piece)));
const text = (text, style) => ({ type: "text", text, style });

test("styles, links, quotes and code become Slack's own", () => {
  const markdown =
    "# Hi\n\n*a **b*** [`c`](https://x.test) (https://x.test/a_(b)).\n\n> q\n\n```\nhttps://x.test\n```\n\nend";
  expect(rendered(markdown)[0].blocks[0].elements).toEqual([
    {
      type: "rich_text_section",
      elements: [
        text("Hi", { bold: true }),
        text("\n\n"),
        text("a ", { italic: true }),
        text("b", { italic: true, bold: true }),
        text(" "),
        { type: "link", url: "https://x.test", text: "c", style: { code: true } },
        text(" ("),
        { type: "link", url: "https://x.test/a_(b)", text: "https://x.test/a_(b)" },
        text(").\n"),
      ],
    },
    { type: "rich_text_quote", elements: [text("q")] },
    { type: "rich_text_preformatted", elements: [text("https://x.test")] },
    { type: "rich_text_section", elements: [text("\nend")] },
  ]);
});

test.each(["<&> ", "سلام 😀 ", "**a** b ", "https://x.test/a ", '"\\ '])(
  "a long run of %j fits, and is whole",
  (unit) => {
    const shown = rendered(unit.repeat(3000)).map((message) => readSlackMessage(message).text);
    expect(shown.join(" ")).toBe(unit.replaceAll("*", "").repeat(3000).trim());
  },
);

const section = (...elements) => [{ type: "rich_text", elements: [{ type: "rich_text_section", elements }] }];

test.each([
  [{ text: "" }, "no_text"],
  [{ blocks: section(text("")) }, "invalid_blocks"],
  [{ blocks: Array(51).fill(section(text("a"))[0]) }, "invalid_blocks"],
  [{ blocks: section(text("a".repeat(14_000))) }, "msg_blocks_too_long"],
  [{ text: "é".repeat(2001), blocks: section(text("a")) }, "msg_too_long"],
])("the fake refuses what Slack does (%#)", (message, error) => {
  expect(() => readSlackMessage(message)).toThrow(error);
});

test("the fake notices pings and bursts", () => {
  expect(readSlackMessage({ text: "<!here>", blocks: section(text("a")) }).pings).toBe(true);
  expect(readSlackMessage({ blocks: section({ type: "broadcast", range: "here" }) }).pings).toBe(true);
  const rates = new SlackRates();
  expect(() => {
    for (let i = 0; i < 20; i += 1) rates.count("chat.postMessage", { channel: "C1" });
  }).toThrow("ratelimited");
});
