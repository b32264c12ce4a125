import fc from "fast-check";
import { expect, test } from "vitest";
import { Secrets } from "../../src/base/logging/secrets.js";
import { parseMarkdown } from "../../src/base/markdown/parse.js";
import { plainText } from "../../src/base/markdown/rich-text.js";
import { loadParsers } from "./parsers.mjs";

const parsers = await loadParsers((path) => import(new URL(`../../src/${path}.ts`, import.meta.url).href));

/** Runs of a grammar's pieces, as nesting and backtracking need the same one many times over. */
function textsFor(name) {
  const run = fc.tuple(fc.constantFrom(...parsers[name].pieces), fc.constantFrom(1, 1, 1, 1, 1, 2, 3, 40));
  return fc
    .array(run, { maxLength: 40, size: "max" })
    .map((runs) => runs.map(([piece, n]) => piece.repeat(n)).join(""));
}

const holds = (name, check) =>
  fc.assert(fc.property(textsFor(name), (text) => void check(parsers[name].run(text), text)));

test.each(["directives", "reasoning tags", "control tokens", "templates"])("%s: no text makes it throw", (name) =>
  holds(name, (result) => expect(result).toBeDefined()),
);

test.each(["markdown", "splitter"])("%s: every piece fits, is not blank, and holds its spans", (name) =>
  holds(name, (pieces, given) => {
    expect(pieces.length > 0).toBe(given.trim() !== "");
    for (const { text, spans } of pieces) {
      expect(text.trim() !== "" && text.length <= 2000 && text.isWellFormed()).toBe(true);
      expect(spans.filter(({ start, end }) => start < 0 || start >= end || end > text.length)).toEqual([]);
    }
  }),
);

test("a duration is a whole number of milliseconds, or is refused", () =>
  holds("durations", (ms = 0) => expect(Number.isSafeInteger(ms) && ms >= 0).toBe(true)));

test("the allowlist passes no shell syntax outside quotes", () =>
  holds("exec allowlist", (isAllowed, text) => {
    if (isAllowed) expect(text.replace(/'[^']*'|"[^"$`\\]*"/g, "")).not.toMatch(/[;|&$`>*\\\n'"]/);
  }));

test("masking leaves no known secret", () =>
  holds("secret masking", (masked) => expect(masked).not.toContain("planted-secret")));

test("a secret that holds another is hidden whole", () => {
  const secrets = new Secrets();
  secrets.add("12345678", "12345678-and-more");
  expect(secrets.mask("12345678-and-more")).toBe("[secret]");
});

test("Markdown is read to 32 levels, and deeper text arrives as it was written", () => {
  const quoted = (depth) => `${">".repeat(depth)} deep`;
  expect(parseMarkdown(quoted(32)).text).toBe("deep");
  expect(parseMarkdown(quoted(33))).toEqual(plainText(quoted(33)));
});

test("quotes that step back out a line at a time cannot hold the process", () => {
  const stairs = (depth) => Array.from({ length: depth }, (_, i) => `${">".repeat(depth - i)} a`).join("\n");
  expect(parseMarkdown(stairs(6)).text).not.toContain(">");
  expect(parseMarkdown(stairs(30))).toEqual(plainText(stairs(30)));
});

test.each(["word ", "字", "~~a ", "www.a.b "])("TeX is found after any stretch of %j", (unit) => {
  for (let length = 480; length < 1020; length += 1) {
    const text = `${unit.repeat(length).slice(0, length)} $x_1$`;
    expect(parseMarkdown(text)).toEqual({
      text,
      spans: [{ kind: "code", formula: "x_1", start: length + 1, end: text.length }],
    });
  }
});

test.each(["*", "_", "~"])("a paragraph with over 1,000 loose %s has no styles, and the next one does", (mark) => {
  const styled = (count) => parseMarkdown(`${`a ${mark} `.repeat(count)}**b**\n\n**c**`).spans.length;
  expect([styled(1000), styled(1001)]).toEqual([2, 1]);
});
