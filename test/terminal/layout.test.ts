import fc from "fast-check";
import { expect, test } from "vitest";
import { cellsOf, paint, widthOf, wrap } from "../../src/cli/terminal/cells.js";
import { compose } from "../../src/cli/terminal/frame.js";
import { layOut } from "../../src/cli/terminal/messages.js";

const plain = (rows) => rows.map((row) => paint(row, false).trimEnd());

test.each([
  ["日本", 4],
  ["👩‍👩‍👧", 2],
  ["🛠️", 2],
  ["e\u0301", 1],
  ["می\u200cشود", 5],
])("%s takes %i columns", (text, width) => expect(widthOf(cellsOf(text))).toBe(width));

test("wrapping keeps every character, within the width", () => {
  const property = fc.property(fc.string({ unit: "grapheme" }), fc.integer({ min: 2, max: 12 }), (text, columns) => {
    const rows = wrap(cellsOf(text), columns);
    expect(rows.flat()).toEqual(cellsOf(text));
    expect(Math.max(...rows.map(widthOf))).toBeLessThanOrEqual(columns);
  });
  fc.assert(property, { seed: 8 });
});

test("lists hang, links show their address, and finished code is not broken", () => {
  const markdown = "- one two three four five\n\n[a](http://b.test)\n\n```\nconst longer = thanTheWindow();\n```";
  expect(plain(layOut({ kind: "answer", markdown }, 20, { keepsCodeWhole: true }))).toEqual([
    "• one two three",
    "  four five",
    "",
    "a (http://b.test)",
    "",
    "const longer = thanTheWindow();",
  ]);
});

test("a style holds over the lines that it spans, and ends where it does", () => {
  const rows = layOut({ kind: "answer", markdown: "**a\n*b* c** d\n`e`" }, 20);
  const styled = rows.flat().filter(({ text }) => text !== " ");
  expect(styled.map(({ text, look }) => [text, ...look].join(" "))).toEqual([
    "a bold",
    "b bold italic",
    "c bold",
    "d",
    "e cyan",
  ]);
});

test("the cursor follows wide characters onto the next row", () => {
  const session = { effective: { model: "m", think: "low" }, thinkingLevels: [{ id: "low", label: "on" }] };
  const draft = { text: "日本語日本語", beforeCursor: "日本語日本" };
  const view = { state: { session, isConnected: true }, preview: [], candidates: [], draft };
  const { rows, cursor } = compose(view, { columns: 11, rows: 10 });
  expect([plain(rows), cursor]).toEqual([["› 日本語日", "  本語", "  m · think on"], { row: 1, column: 4 }]);
});
