import { expect, test } from "vitest";
import { ExcerptWriter } from "../../src/agent/attachments/excerpt.js";
import { writeText } from "../../src/agent/attachments/pdf-pages.js";
import { startBot } from "../support/bot.js";
import { documentOf, pdf } from "./support.js";

test.each([
  ["only text", ["One", "Two"], ["One", "Two"]],
  ["a scan among its pages", ["One", "", "Three"], ["One", "[No text on page 2: blank or scanned]", "Three"]],
  ["scans behind a cover", ["One", "", ""], ["One", "[No text on pages 2 to 3: blank or scanned]"]],
  ["only scans", ["", ""], [""]],
])("a PDF with %s says what it leaves out", async (_, pages, blocks) => {
  const out = new ExcerptWriter({ fromLine: 1, maxChars: 10_000 });
  await writeText(new TextEncoder().encode(pdf(...pages)), out);
  expect(out.excerpt().text.split("\n\n")).toEqual(blocks);
});

test("Chinese, Japanese and Korean text is read, in fonts that the file only names", async () => {
  const chat = await startBot();
  const file = pdf(
    { font: "Japan1", hex: "65E5672C" },
    { font: "GB1", hex: "D6D0CEC4" },
    { font: "CNS1", hex: "C163C5E9" },
    { font: "Korea1", hex: "C7D1B1B9" },
  );
  await chat.say("read it", { document: documentOf(chat, "a.pdf", "application/pdf", file) });
  expect(chat.lastRequest().body.messages.at(-1).content).toContain("日本\n\n中文\n\n繁體\n\n한국");
});
