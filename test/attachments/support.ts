import sharp from "sharp";

const ENCODINGS = { Japan1: "UniJIS-UCS2-H", GB1: "GBK-EUC-H", CNS1: "ETen-B5-H", Korea1: "KSCms-UHC-H" };
const namedFont = ([ordering, encoding]) => `
/${ordering}<</Type/Font/Subtype/Type0/BaseFont/Named/Encoding/${encoding}/DescendantFonts[<</Type/Font/Subtype/CIDFontType0
/FontDescriptor<</Type/FontDescriptor/FontName/Named/Flags 6>>
/BaseFont/Named/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 2>>>>]>>`;
const FONTS = `/F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>${Object.entries(ENCODINGS).map(namedFont).join("")}`;

/** The smallest PDF with one line on each page: text, or `{ font, hex }` for one of `ENCODINGS`. Readers rebuild the missing table of offsets. */
export const pdf = (...lines) => {
  const pages = lines.map((line, i) => {
    const stream = `BT 20 100 Td ${line.hex ? `/${line.font} 12 Tf <${line.hex}>` : `/F 12 Tf (${line})`} Tj ET`;
    return `${2 * i + 3} 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents ${2 * i + 4} 0 R
/Resources<</Font<<${FONTS}>>>>>> endobj
${2 * i + 4} 0 obj <</Length ${stream.length}>> stream\n${stream}\nendstream endobj`;
  });
  return `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[${lines.map((_, i) => `${2 * i + 3} 0 R`).join(" ")}]/Count ${lines.length}>> endobj
${pages.join("\n")}
trailer <</Root 1 0 R>>`;
};

export const OPEN_TO_ALL = { channels: { telegram: { dmPolicy: "open", allowFrom: ["*"] } } };
export const NO_READ = { tools: { deny: ["read"] } };
export const SEEING = {
  models: { providers: { mock: { models: [{ id: "smart", input: ["text", "image"] }, { id: "deep" }] } } },
};

/** A file as a Telegram message refers to it. */
export const documentOf = ({ telegram }, file_name, mime_type, bytes) => ({
  ...telegram.upload(Buffer.from(bytes)),
  file_name,
  mime_type,
});

export const photo = () => sharp({ create: { width: 400, height: 200, channels: 3, background: "teal" } }).jpeg();

/** Ogg Opus silence, at one byte for 120 ms, whose pages all claim to be at its very start. Zeros pad it to a size. */
export function voiceNote(seconds, sizeBytes = 0) {
  const page = (packets, flags = 0) => {
    const header = Buffer.alloc(27);
    header.write("OggS");
    [header[5], header[26]] = [flags, packets.length];
    return Buffer.concat([header, Buffer.from(packets.map(({ length }) => length)), ...packets]);
  };
  const pages = [page([Buffer.from("OpusHead")], 2), page([Buffer.from("OpusTags")])];
  for (let left = Math.ceil((seconds * 1000) / 120); left > 0; left -= 255) {
    pages.push(page(Array(Math.min(left, 255)).fill(Buffer.from([0b00011_0_01]))));
  }
  const sound = Buffer.concat(pages);
  return Buffer.concat([sound], Math.max(sound.length, sizeBytes));
}

/** Where the model was told that the latest attachment is. */
export const savedPath = (chat) =>
  JSON.stringify(chat.lastRequest().body)
    .match(/(?<=is saved as )[^\]]+/g)
    .at(-1);

/** A small PDF that no reader gets to the end of, as each of its forms draws the next ten times. */
export function endlessPdf() {
  const drawing = (
    number,
    stream,
  ) => `${number} 0 obj <</Type/XObject/Subtype/Form/BBox[0 0 200 200]/Length ${stream.length}
/Resources<</XObject<</X ${number + 1} 0 R>>/Font<<${FONTS}>>>>>> stream\n${stream}\nendstream endobj`;
  const forms = Array.from({ length: 12 }, (_, i) => drawing(4 + i, "/X Do ".repeat(10)));
  return `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</XObject<</X 5 0 R>>>>>> endobj
${forms.join("\n")}
${drawing(16, "BT 20 100 Td /F 12 Tf (a) Tj ET")}
trailer <</Root 1 0 R>>`;
}
