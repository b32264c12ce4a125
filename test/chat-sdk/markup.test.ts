import { tests as commonMarkExamples } from "commonmark-spec";
import fc from "fast-check";
import { renderChatMarkup, renderMarkdown } from "natter/chat-sdk";
import { expect, test } from "vitest";
import { parseMarkdown } from "../../src/base/markdown/parse.js";
import { readMarkdown } from "./fakes/platform.mjs";

const squeezed = (text) => text.replace(/[\s\u2060]+/g, "");

test("every example of the CommonMark spec shows the same text after it is written anew", () => {
  for (const { markdown, number } of commonMarkExamples) {
    const content = parseMarkdown(markdown.replaceAll("→", "\t"));
    const written = renderMarkdown(content);
    expect.soft(squeezed(readMarkdown(written).text), `example ${number}: ${written}`).toBe(squeezed(content.text));
  }
});

test("plain text is never read as markup, and names nobody", () => {
  const pieces = fc.constantFrom(..."ab1 \n*_~`[]()<>#-+=!&;|\\@/.", "    ", "&amp;", "<b>", "1. ", "@name");
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 30, size: "max" }), (text) => {
      const read = readMarkdown(renderMarkdown({ text, spans: [] }));
      expect(squeezed(read.text)).toBe(squeezed(text));
      // Anything that looks like an email address becomes a link.
      expect(read.tags.filter((tag) => !["p", "br", "a"].includes(tag))).toEqual([]);
      expect(read.prose).not.toMatch(/(?<![a-z\d])@\w/);
    }),
  );
});

test.each([
  ["**Note:** read *this* and ~~that~~", "*Note:* read _this_ and ~that~"],
  ["# A **title**", "*A title*"],
  [
    "[the docs](https://example.com/a) or https://example.com",
    "the docs (https://example.com/a) or https://example.com",
  ],
  ["```js\nlet a = 2 * b;\n```", "```\nlet a = 2 * b;\n```"],
  ["Promise<string>, snake_case and 2*3*4", "Promise<string>, snake_case and 2*3*4"],
])("%j in the markup of chat apps is %j", (markdown, written) => {
  expect(renderChatMarkup(parseMarkdown(markdown))).toBe(written);
});
