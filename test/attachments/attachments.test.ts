import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { startBot } from "../support/bot.js";
import { merge } from "../support/world.js";

async function startSeeingBot(config = {}) {
  const models = [{ id: "smart", contextWindow: 10_000, input: ["text", "image"] }, { id: "plain" }];
  const chat = await startBot({ config: merge({ models: { providers: { mock: { models } } } }, config) });
  chat.model.respond = () => ({ text: "Answered." });
  const sendFile = (file_name, mime_type, bytes, { caption, ...more } = {}) =>
    chat.say(undefined, {
      caption,
      document: { ...chat.telegram.upload(Buffer.from(bytes)), file_name, mime_type, ...more },
    });
  return { ...chat, sendFile };
}

const photo = () => sharp({ create: { width: 400, height: 200, channels: 3, background: "teal" } }).jpeg();

/** The smallest PDF with one line of text. Readers rebuild the missing table of offsets. */
const pdf = (text) => {
  const stream = `BT /F 12 Tf 20 100 Td (${text}) Tj ET`;
  return `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length ${stream.length}>> stream\n${stream}\nendstream endobj
trailer <</Root 1 0 R>>`;
};

test("an image reaches the model upright, scaled and without its metadata, in this turn and later ones", async () => {
  const chat = await startSeeingBot({ agents: { defaults: { imageMaxDimensionPx: 100 } } });
  await chat.sendFile("a.jpg", "image/jpeg", await photo().withMetadata({ orientation: 6 }).toBuffer());
  await chat.restart();
  await chat.say("and now?");

  const { url } = chat.lastRequest().body.messages[1].content[1].image_url;
  const { width, height, exif } = await sharp(Buffer.from(url.split(",")[1], "base64")).metadata();
  expect([width, height, exif]).toEqual([50, 100, undefined]);
});

test("a PDF and a text file reach the model as text, and a long one is cut with a sentence", async () => {
  const chat = await startSeeingBot();
  expect(await chat.sendFile("a.pdf", "application/pdf", pdf("Total due 42"))).toEqual(["Answered."]);
  expect(chat.lastRequest().said).toContain('[The attachment "a.pdf" says:]\nTotal due 42');

  expect(await chat.sendFile("main.ts", "video/mp2t", `\uFEFF${"x".repeat(50_000)}`)).toEqual([
    "I read only the start of main.ts, as it is long.",
    "Answered.",
  ]);
  expect(chat.lastRequest().said).toMatch(/says:\]\nx{12000}\n\[The rest of it is cut off/);
});

test("a voice note is transcribed by the configured endpoint, and its words are not directives", async () => {
  const forms = [];
  const server = await serveOnLoopback(async ({ url, headers }, response, body) => {
    const form = await new Response(body, { headers }).formData();
    forms.push([url, headers.authorization, form.get("model"), form.get("file").name, await form.get("file").text()]);
    sendJson(response, forms.length === 1 ? 200 : 500, { text: "/stop the timer" });
  });
  onTestFinished(server.close);
  const chat = await startSeeingBot({
    tools: { media: { audio: { baseUrl: `${server.url}/v1`, apiKey: "speech-key", model: "ears" } } },
  });
  const speak = () => chat.say(undefined, { voice: chat.telegram.upload(Buffer.from("OggS")) });

  expect(await speak()).toEqual(["Answered."]);
  expect(forms).toEqual([["/v1/audio/transcriptions", "Bearer speech-key", "ears", "voice.ogg", "OggS"]]);
  expect(chat.lastRequest().said).toContain("[A voice note says:]\n/stop the timer");
  expect(await speak()).toEqual([expect.stringContaining("could not transcribe that attachment")]);
});

test("what cannot be used gets a sentence that says why, and alone it costs no model call", async () => {
  const chat = await startSeeingBot();
  const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>';

  for (const [file, sentence] of [
    [["a.zip", "application/zip", [0x50, 0x4b, 0, 0xff]], "I cannot use a.zip"],
    [["a.mp4", "video/mp4", "x"], "I cannot use a.mp4"],
    [["a.pdf", "application/pdf", "%PDF-1.4 torn"], "seems damaged"],
    [["a.pdf", "application/pdf", pdf("")], "no words in a.pdf"],
    [["a.png", "image/png", svg], "seems damaged"],
    [["a.ogg", "audio/ogg", "x"], "transcription is not set up"],
    [["a.txt", "text/plain", "x", { file_id: "gone" }], "could not download a.txt"],
    [["a.jpg", "image/jpeg", await photo().toBuffer(), { caption: "/model mock/plain" }], "takes no images"],
  ]) {
    expect(await chat.sendFile(...file), sentence).toEqual([expect.stringContaining(sentence)]);
  }
  expect(chat.model.requests).toEqual([]);
  expect(JSON.stringify(chat.logs)).not.toContain(chat.telegram.token);
});
