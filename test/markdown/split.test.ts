import fc from "fast-check";
import { expect, test } from "vitest";
import { format } from "../../channels/telegram/render.js";
import { parseMarkdown } from "../../src/base/markdown/parse.js";
import { plainText } from "../../src/base/markdown/rich-text.js";
import { splitRichText } from "../../src/base/markdown/split.js";
import { layOut } from "../../src/chat/outbox/layout.js";
import { readTelegramHtml } from "../../src/testing/telegram-html.js";

const split = (text, maxLength) => splitRichText(plainText(text), { maxLength }).map((piece) => piece.text);

test.each([
  ["one two\n\nthree\nfour five", 18, ["one two", "three\nfour five"]],
  ["one two\n  three four five", 18, ["one two", "  three four five"]],
  ["one two three four", 10, ["one two", "three four"]],
  ["abcdefghij", 4, ["abcd", "efgh", "ij"]],
  ["ab👩‍👩‍👧cd", 9, ["ab", "👩‍👩‍👧c", "d"]],
  ["🇮🇷🇩🇪🇯🇵", 7, ["🇮🇷", "🇩🇪", "🇯🇵"]],
  [`a${"\n".repeat(50)}b`, 10, ["a", "b"]],
  [" \n ", 10, []],
])("cuts %j at %i", (text, maxLength, pieces) => {
  expect(split(text, maxLength)).toEqual(pieces);
});

test("closes and reopens a fence and a style at a cut", () => {
  const small = { ...format, maxLength: 12 };
  expect(layOut({ markdown: "```js\nlet a = 1;\n  let b = 2;\n```" }, small).map(format.render)).toEqual([
    '<pre><code class="language-js">let a = 1;</code></pre>',
    '<pre><code class="language-js">  let b = 2;</code></pre>',
  ]);
  expect(layOut({ markdown: "**bold words _go on_**" }, small).map(format.render)).toEqual([
    "<b>bold words</b>",
    "<b><i>go on</i></b>",
  ]);
});

test("keeps to Telegram's hundred styles a message", () => {
  const pieces = layOut({ markdown: "**a** ".repeat(250) }, format);
  expect(Math.max(...pieces.map(({ spans }) => spans.length))).toBeLessThanOrEqual(100);
  expect(pieces.flatMap(({ spans }) => spans)).toHaveLength(250);
});

const markdown = fc
  .array(
    fc.oneof(
      fc.constantFrom(
        "word",
        "سلام",
        "日本語",
        "👩‍👩‍👧",
        "🇮🇷",
        "e\u0301",
        "x".repeat(40),
        "<&>",
        " ",
        " ",
        "\n",
        "\n\n",
      ),
      fc.constantFrom(
        "**",
        "*",
        "`",
        "~~",
        "\n```js\n",
        "\n```\n",
        "\n> ",
        "\n- ",
        "\n  1. ",
        "\n# ",
        "[a b](https://x.test)",
      ),
    ),
    { maxLength: 80, size: "max" },
  )
  .map((parts) => parts.join(""));

const segmenter = new Intl.Segmenter();

/** Each visible grapheme with the styles that it has. */
function styledGraphemes({ text, spans }) {
  return [...segmenter.segment(text)]
    .filter(({ segment }) => segment.trim() !== "")
    .map(({ segment, index }) =>
      [segment, ...spans.filter(({ start, end }) => start <= index && index < end).map(({ kind }) => kind)].join(),
    );
}

test("for any Markdown and limit, pieces fit, none is blank, and every grapheme keeps its place and its styles", () => {
  fc.assert(
    fc.property(markdown, fc.integer({ min: 12, max: 120 }), (source, maxLength) => {
      const whole = parseMarkdown(source);
      const pieces = splitRichText(whole, { maxLength });

      for (const piece of pieces) {
        expect(piece.text.length).toBeLessThanOrEqual(maxLength);
        expect(piece.text.trim()).not.toBe("");
        expect(readTelegramHtml(format.render(piece)).text).toBe(piece.text);
      }
      expect(pieces.flatMap(styledGraphemes)).toEqual(styledGraphemes(whole));
    }),
  );
});

test("where markup counts towards the limit, the rendered pieces fit", () => {
  fc.assert(
    fc.property(markdown, fc.integer({ min: 150, max: 300 }), (source, maxLength) => {
      const pieces = layOut({ markdown: source }, { maxLength, render: format.render });
      expect(pieces.filter((piece) => format.render(piece).length > maxLength)).toEqual([]);
    }),
  );
});

test("a grapheme larger than a message is cut between code points", () => {
  const text = `a${"\u{E0100}".repeat(20)}`;
  const pieces = split(text, 8);
  expect(pieces.join("")).toBe(text);
  expect(pieces.filter((piece) => piece.length > 8 || !piece.isWellFormed())).toEqual([]);
});
