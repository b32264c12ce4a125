import { expect, test } from "vitest";
import { ExcerptWriter } from "../../src/agent/attachments/excerpt.js";
import { writeText } from "../../src/agent/attachments/pdf-pages.js";
import { pdf } from "./support.js";

/** 日本, in a font that the file only names. */
const JAPANESE = { utf16: "65E5672C" };
const UNDECODED = "[From here on, text in a Chinese, Japanese or Korean font may be missing: it cannot be decoded]";

test.each([
  ["only text", ["One", "Two"], ["One", "Two"]],
  ["a scan among its pages", ["One", "", "Three"], ["One", "[No text on page 2: blank or scanned]", "Three"]],
  ["scans behind a cover", ["One", "", ""], ["One", "[No text on pages 2 to 3: blank or scanned]"]],
  ["only scans", ["", ""], [""]],
  [
    "a font that cannot be decoded",
    ["One", JAPANESE, "Three", "Four"],
    ["One", UNDECODED, "[No text on page 2: blank or scanned]", "Three", "Four"],
  ],
])("a PDF with %s says what it leaves out", async (_, pages, blocks) => {
  const out = new ExcerptWriter({ fromLine: 1, maxChars: 10_000 });
  await writeText(new TextEncoder().encode(pdf(...pages)), out);
  expect(out.excerpt().text.split("\n\n")).toEqual(blocks);
});
