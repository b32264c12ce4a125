// A large file and a long workbook come in: the time until each is answered, and the bot's memory at its peak.
import { randomBytes } from "node:crypto";
import { strToU8, zipSync } from "fflate";
import { withServer } from "./support/attachment-limits.mjs";
import { check, MB, round, wallMs } from "./support/measure.mjs";

const ROWS = Number(process.argv[2] ?? 100_000);
const FILE_BYTES = 20 * MB;
const MEMBER = 2;

/** Six columns, as a spreadsheet program stores them: a date, two texts, a count, a price and a formula. */
function workbook() {
  const relations = (targets) =>
    `<Relationships>${Object.entries(targets)
      .map(([type, target]) => `<Relationship Id="${type}" Type="http://x/${type}" Target="${target}"/>`)
      .join("")}</Relationships>`;
  const each = (write) => Array.from({ length: ROWS }, (_, i) => write(i + 1)).join("");
  const row = (n) =>
    `<row r="${n}"><c r="A${n}" s="1"><v>${45_000 + (n % 900)}</v></c><c r="B${n}" t="s"><v>${n - 1}</v></c>` +
    `<c r="C${n}" t="s"><v>${n % 50}</v></c><c r="D${n}"><v>${n}</v></c><c r="E${n}" s="2"><v>2.5</v></c>` +
    `<c r="F${n}" s="2"><f>D${n}*E${n}</f><v>${2.5 * n}</v></c></row>`;
  const parts = {
    "_rels/.rels": relations({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": relations({
      worksheet: "sheet.xml",
      styles: "styles.xml",
      sharedStrings: "text.xml",
    }),
    "xl/workbook.xml": '<workbook><sheets><sheet name="Sales" r:id="worksheet"/></sheets></workbook>',
    "xl/styles.xml": '<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="4"/></cellXfs></styleSheet>',
    "xl/text.xml": `<sst>${each((n) => `<si><t>Order ${n}</t></si>`)}</sst>`,
    "xl/sheet.xml": `<worksheet><sheetData>${each(row)}</sheetData></worksheet>`,
  };
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))));
}

/** Asks for the last line when told to, and says whether it got what it should. */
function modelExpecting(lastLine) {
  let path;
  return ({ said, body }) => {
    const last = body.messages.at(-1);
    if (last.role === "tool") return { text: last.content.includes(lastLine.text) ? "Done: right." : "Done: wrong." };
    if (said.includes("last line")) return { calls: [{ name: "read", input: { path, offset: lastLine.number } }] };
    path = /saved as ([^\]]+)/.exec(said)?.[1];
    return { text: path ? "Done: right." : "Done: wrong." };
  };
}

function measure(title, { name, bytes, lastLine, maxMs, maxGrowthMb }) {
  return withServer({ respond: modelExpecting(lastLine) }, async ({ server, fake, ask }) => {
    await ask(MEMBER, "hello", /Done: \w+\./);
    const before = await server.usage();
    const timed = (text, fields) =>
      wallMs(async () => check(/right/.test(await ask(MEMBER, text, /Done: \w+\./, fields)), `${title} was misread`));

    const inMs = await timed(undefined, { document: { ...fake.upload(bytes), file_name: name } });
    const readMs = await timed("the last line?");
    const { peakRss } = await server.usage();
    const growthMb = (peakRss - before.peakRss) / MB;
    check(Math.max(inMs, readMs) < maxMs, `${title} took over ${maxMs} ms`);
    check(growthMb < maxGrowthMb, `${title} took over ${maxGrowthMb} MB`);
    console.log(
      `${title}: answered in ${round(inMs, 0)} ms, its last line read in ${round(readMs, 0)} ms, ` +
        `at a peak of ${round(peakRss / MB, 0)} MB resident (${round(growthMb, 0)} MB more)`,
    );
  });
}

const LINE_BYTES = 1024;
const lines = Array.from({ length: FILE_BYTES / LINE_BYTES }, () => `${randomBytes(511).toString("hex")},\n`);
await measure("A CSV of 20 MB", {
  name: "log.csv",
  bytes: Buffer.from(lines.join("")),
  lastLine: { number: lines.length, text: lines.at(-1).trim() },
  maxMs: 3000,
  maxGrowthMb: 80,
});

await measure(`A workbook of ${ROWS} rows`, {
  name: "sales.xlsx",
  bytes: workbook(),
  lastLine: { number: ROWS + 1, text: `Order ${ROWS}\t` },
  maxMs: 6000,
  maxGrowthMb: 150,
});
