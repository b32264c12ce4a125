import { readFileSync } from "node:fs";
import { strToU8, zipSync } from "fflate";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { ExcerptWriter } from "../../src/agent/attachments/excerpt.js";
import { writeText } from "../../src/agent/attachments/office/index.js";
import { en } from "../../src/base/texts/en.js";
import { startBot } from "../support/bot.js";
import { documentOf, pdf, SEEING, savedPath } from "./support.js";

// LibreOffice 7.4 wrote the documents in this folder, and libheif the photo.
const fixture = (name) => readFileSync(`test/fixtures/documents/${name}`);

async function linesOf(bytes, window = {}) {
  const out = new ExcerptWriter({ fromLine: 1, maxChars: 10_000, ...window });
  await writeText(bytes, out);
  return out.excerpt().text.split("\n");
}

const zipOf = (parts) => zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));
const relations = (targets) =>
  `<Relationships>${Object.entries(targets)
    .map(([type, target]) => `<Relationship Id="${type}" Type="http://x/${type}" Target="${target}"/>`)
    .join("")}</Relationships>`;

/** Style 1 is the regional date, 2 the regional time, and 3 a built-in percentage. */
const workbook = (rows, { properties = "", strings = "" } = {}) =>
  zipOf({
    "_rels/.rels": relations({ officeDocument: "/xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": relations({ worksheet: "s.xml", styles: "f.xml", sharedStrings: "t.xml" }),
    "xl/workbook.xml": `<x:workbook>${properties}<x:sheets><x:sheet name="A" r:id="worksheet"/></x:sheets></x:workbook>`,
    "xl/f.xml": `<s><cellXfs>${[0, 14, 22, 10].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></s>`,
    "xl/t.xml": `<sst>${strings}</sst>`,
    "xl/s.xml": `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
  });

const wordDocument = (body) =>
  zipOf({
    "_rels/.rels": relations({ officeDocument: "word/document.xml" }),
    "word/document.xml": `<w:document><w:body>${body}</w:body></w:document>`,
  });

describe("a file that LibreOffice wrote", () => {
  test.each(["book.xlsx", "book.ods"])("%s reads as its sheets show it", async (name) => {
    expect(await linesOf(fixture(name))).toEqual([
      '[Sheet "Sales"]',
      "Sales & returns, first quarter",
      "",
      "Date\tItem\tAmount\tShare\tCode",
      "02/01/2024\tTea\t$1,234.50\t101.6%\t00042",
      '29/02/2024\t"چای\\nسبز"\t($20.00)\t-1.6%\t00007',
      "",
      "31/03/2024\t\t$0.10\t0.0%\t12345",
      "[1 hidden row]",
      "Total\t\t1,214.60",
      "",
      '[Sheet "Odds"]',
      "TRUE\t#DIV/0!\tab\t123456789012\t0.3\t14:05\t26:30\tlast",
      "[498 empty rows]",
      "\tfar",
      "[Hidden columns: H]",
      "",
      '[Sheet "Workings" is hidden]',
    ]);
  });

  test.each([
    ["lease.docx", ["", "[Footer]", "Page footer"]],
    ["lease.odt", []],
  ])("%s keeps its headings, lists and tables", async (name, footer) => {
    const body = ["# Lease", "Rent is €900\tmonthly.", "- No pets", "Room\t\tSize", "Hall\tnorth\t12", "Signed."];
    expect(await linesOf(fixture(name))).toEqual([...body, ...footer]);
  });

  test.each(["clauses.docx", "clauses.odt"])("%s has the numbers that LibreOffice shows", async (name) => {
    expect(await linesOf(fixture(name))).toEqual([
      "# Part I Terms",
      "## I.A Rent",
      "1. Pay monthly",
      "1.1 By transfer",
      "1.2 In euros",
      "(a) Not cash",
      "(b) Not cheques",
      "2. Pay on time",
      "2.1 By the third",
      "A remark.",
      "3. Keep receipts",
      "## I.B Pets",
      "1. No dogs",
      "7. No snakes",
      "8. No goats",
      "# Part II Notice",
      "## II.A Period",
      "- Three months",
    ]);
  });

  test.each(["talk.pptx", "talk.odp"])("%s reads slide by slide, with the notes", async (name) => {
    expect((await linesOf(fixture(name))).join("|")).toBe(
      "[Slide 1]|Plan|Grow tea||[Notes on slide 1]|Smile here||[Slide 2]|Risks",
    );
  });
});

test.each([
  ["regional dates", '<c s="1"><v>45293</v></c><c s="2"><v>45293.5</v></c>', "2024-01-02\t2024-01-02 12:00"],
  ["a date as text", '<c t="d" s="1"><v>2024-01-02T00:00:00</v></c>', "2024-01-02"],
  ["dates from 1904", '<c s="1"><v>43831</v></c>', "2024-01-02", { properties: '<x:workbookPr date1904="1"/>' }],
  ["a built-in format", '<c s="3"><v>0.256</v></c><c><v>0.30000000000000004</v></c>', "25.60%\t0.3"],
  ["a formula with no result", '<c><f>SUM(B1:B9)</f><v/></c><c t="str"><f>""</f><v></v></c>', "=SUM(B1:B9)"],
  ["inline text", '<c r="B1" t="inlineStr"><is><r><t>a</t></r><r><t>_x0041_</t></r></is></c>', "\taA"],
  ["a reading guide", '<c t="s"><v>0</v></c>', "東京", { strings: "<si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>" }],
])("a workbook with %s", async (_, cells, shown, options) => {
  expect(await linesOf(workbook(`<row>${cells}</row>`, options))).toEqual(['[Sheet "A"]', shown]);
});

test("a Word document reads with its changes accepted, each text box once, and merged cells in their columns", async () => {
  const paragraph = (text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;
  const body = `<w:p><w:del><w:r><w:tab/><w:delText>old</w:delText></w:r></w:del><w:ins><w:r><w:t>new</w:t></w:r></w:ins></w:p>
    <mc:Choice>${paragraph("box")}</mc:Choice><mc:Fallback>${paragraph("box")}</mc:Fallback>
    <w:tbl><w:tr><w:tc><w:gridSpan w:val="2"/>${paragraph("a")}</w:tc><w:tc>${paragraph("c")}</w:tc></w:tr></w:tbl>`;
  expect(await linesOf(wordDocument(body))).toEqual(["new", "box", "a\t\tc"]);
});

test("Word's numbers follow inherited styles, skip a deleted paragraph, and survive styles that form a loop", async () => {
  const level = (depth, start, format, text, more = "") =>
    `<w:lvl w:ilvl="${depth}"><w:start w:val="${start}"/><w:numFmt w:val="${format}"/>${more}<w:lvlText w:val="${text}"/></w:lvl>`;
  const levels = [
    level(0, 4, "upperRoman", "Article %1"),
    level(1, 1, "decimal", "%1.%2", "<w:isLgl/>"),
    level(2, 999_999_999, "lowerLetter", "(%3)"),
  ];
  const paragraph = (style, text, more = "") =>
    `<w:p><w:pPr><w:pStyle w:val="${style}"/>${more}</w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;
  const style = (id, basedOn, more) => `<w:style w:styleId="${id}"><w:basedOn w:val="${basedOn}"/>${more}</w:style>`;
  const bytes = zipOf({
    "_rels/.rels": relations({ officeDocument: "word/document.xml" }),
    "word/_rels/document.xml.rels": relations({ numbering: "n.xml", styles: "s.xml" }),
    "word/n.xml": `<w:abstractNum w:abstractNumId="5">${levels.join("")}</w:abstractNum>
      <w:num w:numId="1"><w:abstractNumId w:val="5"/></w:num>`,
    "word/s.xml": style("Top", "Top", '<w:numId w:val="1"/>') + style("Sub", "Top", '<w:ilvl w:val="1"/>'),
    "word/document.xml": [
      paragraph("Top", "Rent"),
      paragraph("Sub", "", "<w:rPr><w:del/></w:rPr>"),
      paragraph("Sub", "Monthly"),
      paragraph("Sub", "Aside", '<w:numId w:val="0"/>'),
      paragraph("Sub", "Far", '<w:ilvl w:val="2"/>'),
    ].join(""),
  });
  expect(await linesOf(bytes)).toEqual(["Article IV Rent", "4.1 Monthly", "Aside", "(999999999) Far"]);
});

test("digits in superscript, fractions and a row that starts late keep their meaning", async () => {
  const power = (format) => `<r><t>10</t></r><r>${format}<t>-6</t></r><r><t> of 2</t></r>`;
  const word = `<w:p>${power('<w:vertAlign w:val="superscript"/>')}</w:p><a:p>${power('<a:rPr baseline="30000"/>')}</a:p>
    <w:p><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></w:p>
    <w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr><w:tc><w:p><w:t>b</w:t></w:p></w:tc></w:tr>`;
  expect(await linesOf(wordDocument(word))).toEqual(["10⁻⁶ of 2", "10⁻⁶ of 2", "(1)/(2)", "\tb"]);

  const strings = `<si>${power('<rPr><vertAlign val="superscript"/></rPr>')}</si>`;
  expect(await linesOf(workbook('<row><c t="s"><v>0</v></c></row>', { strings }))).toContain("10⁻⁶ of 2");

  const style = '<style style:name="T1"><text-properties style:text-position="super 58%"/></style>';
  const content = `${style}<text><p>10<span text:style-name="T1">-6</span> of 2</p></text>`;
  expect(await linesOf(zipOf({ "content.xml": content }))).toEqual(["10⁻⁶ of 2"]);
});

test("a row that is repeated a billion times is read only as far as is wanted", async () => {
  const row = '<table-row table:number-rows-repeated="1000000000"><table-cell><p>x</p></table-cell></table-row>';
  const bytes = zipOf({ "content.xml": `<spreadsheet><table>${row}</table></spreadsheet>` });
  expect(await linesOf(bytes, { fromLine: 999_999_000, maxChars: 4 })).toEqual(["x", "x", "x"]);
});

describe("in a chat", () => {
  async function start() {
    const chat = await startBot({ config: SEEING });
    chat.model.respond = () => ({ text: "Answered." });
    const send = (name, bytes) =>
      chat.say(undefined, { document: documentOf(chat, name, "application/octet-stream", bytes) });
    const read = async (input) => {
      chat.model.script.push({ calls: [{ name: "read", input }] });
      await chat.say("read on");
      return chat.lastRequest().body.messages.findLast(({ role }) => role === "tool").content;
    };
    return { ...chat, send, read };
  }

  test("a CSV with a stray NUL reads like a clean one, and a binary file is still refused", async () => {
    const chat = await start();
    expect(await chat.send("a.csv", "item,sum\nTea\0,12\n")).toEqual(["Answered."]);
    expect(chat.lastRequest().said).toContain("Tea,12");
    expect(await chat.read({ path: savedPath(chat) })).toBe("item,sum\nTea,12\n");
    expect(await chat.send("a.gz", [0x1f, 0x8b, 8, 0, 65])).toEqual([en.attachment.unsupported("a.gz")]);
  });

  test("of a long workbook the model gets the start and the outline, and read gives it any other row", async () => {
    const chat = await start();
    const rows = Array.from({ length: 20_000 }, (_, i) => `<row><c><v>${i + 1}</v></c><c s="1"><v>45293</v></c></row>`);
    expect(await chat.send("big.xlsx", workbook(rows.join("")))).toEqual(["Answered."]);

    const { said } = chat.lastRequest();
    const [, offset] = /offset (\d+) to go on\. It reads as 20001 lines\. Sheets: "A" at line 1\.\]/.exec(said);
    expect(said).toContain(`\n${offset - 2}\t2024-01-02\n`);
    const path = savedPath(chat);
    expect(await chat.read({ path, offset: Number(offset), limit: 1 })).toBe(
      `${offset - 1}\t2024-01-02\n[More follows: use offset ${Number(offset) + 1}.]`,
    );
    expect(await chat.read({ path, offset: 20_001 })).toBe("20000\t2024-01-02");
  });

  test("read takes a PDF", async () => {
    const chat = await start();
    await chat.send("a.pdf", pdf("Total due 42"));
    expect(await chat.read({ path: savedPath(chat) })).toBe("Total due 42");
  });

  test("a HEIC photo is an image, as an attachment and by read", async () => {
    const chat = await start();
    expect(await chat.send("IMG_1.HEIC", fixture("photo.heic"))).toEqual(["Answered."]);
    await chat.read({ path: savedPath(chat) });

    const images = JSON.stringify(chat.lastRequest().body).match(/(?<=data:image\/jpeg;base64,)[^"]+/g);
    expect(images).toHaveLength(2);
    for (const image of images) {
      const { data, info } = await sharp(Buffer.from(image, "base64")).raw().toBuffer({ resolveWithObject: true });
      expect([info.width, info.height]).toEqual([128, 64]);
      // It is red on the left, and teal on the right.
      expect([data[0] > 200, data.at(-3) < 50]).toEqual([true, true]);
    }
  });

  test("an archive that unpacks past the limit is refused, and so is one that holds more than it declares", async () => {
    const chat = await start();
    const declaring = (sizeBytes) => {
      const bytes = Buffer.from(wordDocument(`<w:p><w:t>${"x".repeat(100_000)}</w:t></w:p>`));
      bytes.writeUInt32LE(sizeBytes, bytes.lastIndexOf("PK\x01\x02") + 24);
      return bytes;
    };
    expect(await chat.send("a.docx", declaring(301 << 20))).toEqual([en.attachment.unpacks_too_large("a.docx")]);
    expect(await chat.send("b.docx", declaring(100))).toEqual([en.attachment.corrupt("b.docx")]);
    expect(await chat.send("c.xlsx", fixture("book.xlsx").subarray(0, 5000))).toEqual([
      en.attachment.corrupt("c.xlsx"),
    ]);
    expect(chat.model.requests).toEqual([]);
  });
});
