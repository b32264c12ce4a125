import fc from "fast-check";
import { expect, test } from "vitest";
import { format } from "../../channels/discord/render.js";
import { parseMarkdown } from "../../src/base/markdown/parse.js";
import { plainText } from "../../src/base/markdown/rich-text.js";
import { readDiscordMarkdown } from "../../src/testing/discord-markdown.js";

const visible = (text) => text.replaceAll("\u200B", "");
const runsOf = (content) =>
  readDiscordMarkdown(content)
    .runs.map(({ text, styles }) => [visible(text), ...styles.toSorted()])
    .filter(([text]) => text !== "");
const shownAs = (markdown) => runsOf(format.render(parseMarkdown(markdown)));

test("the reader finds the markup that Discord would, so that a missing escape shows", () => {
  expect(readDiscordMarkdown("2*3*4 __a__ ||b|| <@1> \\*\n# c\n- d\n> e").text).toBe("234 a b \uFFFC *\nc\nd\ne");
  expect(readDiscordMarkdown("```\na```b\n```").text).toBe("ab\n```");
});

test.each([
  ["**a *b* c**", [["a", "bold"], [" "], ["b", "bold", "italic"], [" "], ["c", "bold"]]],
  [
    "**a**_b_~~c~~",
    [
      ["a", "bold"],
      ["b", "italic"],
      ["c", "strike"],
    ],
  ],
  ["# Title", [["Title", "bold"]]],
  ["**`a**b`**", [["a**b", "code"]]],
  ["`` `a` ``", [["`a`", "code"]]],
  ["```` a `` b ``` c ````", [["a `` b ``` c", "code"]]],
  ["````md\n```js\n*a*\n```\n````", [["```js\n*a*\n```", "pre"]]],
  [
    "> a\n>\n> ```\n> b\n> ```",
    [
      ["a\n\n", "quote"],
      ["b", "pre", "quote"],
    ],
  ],
  ["[**docs**](https://a.test/x_(y))", [["docs", "bold", "link"]]],
  ["[b.test](https://a.test)", [["b.test ("], ["https://a.test", "link"], [")"]]],
  ["see https://a.test/x_y_z.", [["see "], ["https://a.test/x_y_z", "link"], ["."]]],
  ["1. a\n1. b", [["1. a\n2. b"]]],
])("%j shows with its styles", (markdown, runs) => expect(shownAs(markdown)).toEqual(runs));

test("a bare address is left bare, so that it can have a preview", () => {
  expect(format.render(plainText("at https://a.test/x_y, or"))).toBe("at https://a.test/x_y, or");
});

const pieces = [..."*_~`|\\<>[]()#-:.@ \na1", "```", "**", "> ", "1. ", "-# ", "<@1>", "@here", "https://a.b/", ":a:"];
const awkward = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 8 }).map((parts) => parts.join(""));
const styles = fc.subarray(["bold", "italic", "strike", "code"]);

test("any text, in any run of styles, shows as written", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(awkward, styles), { maxLength: 4 }), (runs) => {
      let text = "";
      const spans = [];
      for (const [run, kinds] of runs) {
        const start = text.length;
        // Markdown's inline code has no line breaks.
        text += kinds.includes("code") ? run.replaceAll("\n", " ") : run;
        spans.push(...kinds.map((kind) => ({ kind, start, end: text.length })));
      }
      const shown = readDiscordMarkdown(format.render({ text, spans })).text;
      expect(visible(shown).trimEnd()).toBe(text.trimEnd());
    }),
    { seed: 3, numRuns: 3000 },
  );
});

test("any code shows as written", () => {
  fc.assert(
    fc.property(awkward, (middle) => {
      const text = `a${middle}`.trimEnd();
      expect(runsOf(format.render({ text, spans: [{ kind: "pre", start: 0, end: text.length }] }))).toEqual([
        [text, "pre"],
      ]);
    }),
    { seed: 3, numRuns: 1000 },
  );
});
