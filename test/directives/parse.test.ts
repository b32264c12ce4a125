import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BUILTIN_DIRECTIVES } from "../../src/chat/directives/builtin.js";
import { parseDirectives } from "../../src/chat/directives/parse.js";

const grammar = {
  botName: "Test_Bot",
  find: (name) => BUILTIN_DIRECTIVES.find((directive) => [directive.name, ...directive.aliases].includes(name)),
  scope: { models: { find: (name) => (["mock/qwen3:8b", "q"].includes(name) ? { ref: "mock/qwen3:8b" } : undefined) } },
};

/** `text` is left out for a message that holds only directives. */
function parse(message) {
  const { uses, text } = parseDirectives(message, grammar);
  return { uses: uses.map((use) => `${use.directive.name} ${use.value ?? use.word ?? use.action}`), text };
}

test.each(["!think high", "！think high"])("%j is a directive only where the platform keeps the slash", (message) => {
  expect(parseDirectives(message, { ...grammar, commandPrefix: "!" })).toMatchObject({
    kind: "alone",
    uses: [{ value: "high" }],
  });
  expect(parse(message)).toEqual({ uses: [], text: message });
});

test.each([
  ["/think high", "think high"],
  ["/t:medium", "think medium"],
  ["/THINKING : High", "think high"],
  ["/think@test_bot low", "think low"],
  ["/think extra high", "think xhigh"],
  ["/think x_high", "think xhigh"],
  ["/think highest", "think high"],
  ["/think on", "think low"],
  ["/think", "think ask"],
  ["/think:", "think ask"],
  ["/think.", "think ask"],
  ["/fast status", "fast ask"],
  ["/usage on", "usage tokens"],
  ["/model Q", "model mock/qwen3:8b"],
  ["/model:mock/qwen3:8b.", "model mock/qwen3:8b"],
  ["/thinking big", "think big"],
  ...["default", "inherit", "clear", "reset", "unpin"].map((word) => [`/queue ${word}`, "queue clear"]),
  ["@test_bot /think high", "think high"],
  ["@test_bot, /think high", "think high"],
  ["/think high！", "think high"],
  ["/think？", "think ask"],
  ["/think\u00A0high", "think high"],
  ["\u3000／think：\u3000high。", "think high"],
  ["\u200F/think\u200E \u2066high\u2069\u061C", "think high"],
  ["/think high.\r\n", "think high"],
])("%j alone is %s", (message, use) => {
  expect(parse(message)).toEqual({ uses: [use] });
});

test("several can share a message", () => {
  expect(parse("/t high, /v\r\n/usage full /reason stream.").uses).toEqual([
    "think high",
    "verbose ask",
    "usage full",
    "reasoning stream",
  ]);
});

test.each([
  ["/think high hello", "hello"],
  ["hello /think high", "hello"],
  ["a /think high b", "a b"],
  ["a  /think high  b", "a   b"],
  ["/think high\n    code\r\n\tmore ", "\n    code\r\n\tmore "],
  ["/think high, why?", ", why?"],
  ["@test_bot /think high hello", "@test_bot hello"],
  ["`a` /think high `b`", "`a` `b`"],
  ["```\nx\n```\n/think high", "```\nx\n```\n"],
  ["a stray ` and /think high", "a stray ` and"],
  ["> quoted\n/think high so?", "> quoted\nso?"],
  ["/think high /usage tokens x", "/usage tokens x"],
])("%j holds for one turn, and leaves %j", (message, text) => {
  expect(parse(message)).toEqual({ uses: ["think high"], text });
});

test.each([
  "/think@other_bot high",
  "see https://example.com/think high",
  "/t/x high",
  "/v/2",
  "/thinkpad high",
  "/think-tank high",
  "a/think high",
  "`/think high`",
  "use `` a ` /think high `` here",
  "```\n/think high\n```",
  "~~~\n\n/think high",
  "look ```js\n\n/think high\n```",
  "> /think high",
  ">>> quoted\n/think high",
  "run it with /v to see more",
  "try /v on, then off",
  "pass /v\non the command line",
  "/usage tokens please",
  "/usage of this word is odd",
  "/queue collect these",
  "@someone_else /think big",
])("%j is text, and stays whole", (message) => {
  expect(parse(message)).toEqual({ uses: [], text: message });
});

test("an invalid value at the start is reported, even with text after it", () => {
  expect(parse("/thinking big thoughts").uses).toEqual(["think big"]);
});

describe("for any", () => {
  const directive = fc
    .tuple(
      fc.constantFrom(["t", "think", "high"], ["Verbose", "verbose", "full"], ["reason", "reasoning", "stream"]),
      fc.constantFrom("/", "／", "\u200F/"),
      fc.constantFrom("", "@test_bot"),
      fc.constantFrom(" ", ":", ": ", "：", "\u00A0", " \u200E"),
    )
    .map(([[typed, name, value], slash, bot, separator]) => ({
      written: `${slash}${typed}${bot}${separator}${value}`,
      use: `${name} ${value}`,
    }));
  const prose = fc
    .array(fc.constantFrom("word", "سلام", "😀", " ", "  ", "\n", "\r\n", "\t", "a/b", "/tx", ".", "http://x/v"))
    .map((parts) => `x${parts.join("")}x`);

  test("directives alone, however typed, all are found in order", () => {
    fc.assert(
      fc.property(fc.array(directive, { minLength: 1 }), fc.constantFrom(" ", "\n", "\r\n", "\u3000"), (all, gap) => {
        expect(parse(all.map(({ written }) => written).join(gap))).toEqual({ uses: all.map(({ use }) => use) });
      }),
    );
  });

  test("directive within prose, every other byte stays", () => {
    fc.assert(
      fc.property(prose, directive, prose, (before, { written, use }, after) => {
        expect(parse(`${before} ${written} ${after}`)).toEqual({ uses: [use], text: `${before} ${after}` });
      }),
    );
  });

  test("directive within code or a quotation, the message stays whole", () => {
    const wrap = fc.constantFrom(
      (text) => `\` ${text} \``,
      (text) => `\n\`\`\`\n${text}\n\`\`\`\n`,
      (text) => `\n> ${text}\n`,
    );
    fc.assert(
      fc.property(prose, directive, wrap, prose, (before, { written }, wrap, after) => {
        const text = before + wrap(written) + after;
        expect(parse(text)).toEqual({ uses: [], text });
      }),
    );
  });

  test("text at all, what is left is the message less its directives", () => {
    const piece = fc.oneof(
      fc.string({ unit: "binary", maxLength: 3 }),
      fc.constantFrom(
        "/t",
        "/v",
        "/usage",
        " ",
        ":",
        "on",
        "extra",
        "high",
        "`",
        "```",
        "\n",
        ">",
        "@test_bot",
        "\u200F",
      ),
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
        const message = pieces.join("");
        const { uses, text = "" } = parse(message);
        if (uses.length === 0) expect(text).toBe(message);
        const matched = message.split("").reduce((at, unit) => at + Number(text[at] === unit), 0);
        expect(matched).toBe(text.length);
      }),
    );
  });
});
