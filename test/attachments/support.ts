import sharp from "sharp";

/** The smallest PDF with one line of text. Readers rebuild the missing table of offsets. */
export const pdf = (text) => {
  const stream = `BT /F 12 Tf 20 100 Td (${text}) Tj ET`;
  return `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length ${stream.length}>> stream\n${stream}\nendstream endobj
trailer <</Root 1 0 R>>`;
};

export const OPEN_TO_ALL = { channels: { telegram: { dmPolicy: "open", allowFrom: ["*"] } } };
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
