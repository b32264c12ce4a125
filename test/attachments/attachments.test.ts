import { createHash } from "node:crypto";
import sharp from "sharp";
import { expect, test } from "vitest";
import { scaleImage } from "../../src/agent/attachments/image.js";
import { en } from "../../src/base/texts/en.js";
import { estimateTokens } from "../../src/models/providers/tokens.js";
import { startBot } from "../support/bot.js";
import { merge } from "../support/world.js";
import { NO_READ, pdf, photo } from "./support.js";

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

test("an image reaches the model upright, scaled and without its metadata, in this turn and later ones", async () => {
  const chat = await startSeeingBot({ agents: { defaults: { imageMaxDimensionPx: 100 } } });
  await chat.sendFile("a.jpg", "image/jpeg", await photo().withMetadata({ orientation: 6 }).toBuffer());
  await chat.restart();
  await chat.say("and now?");

  const { url } = chat.lastRequest().body.messages[1].content[1].image_url;
  const { width, height, exif } = await sharp(Buffer.from(url.split(",")[1], "base64")).metadata();
  expect([width, height, exif]).toEqual([50, 100, undefined]);
});

test("a PDF and a text file reach the model as text, and a long one that it cannot read on in is cut with a sentence", async () => {
  const chat = await startSeeingBot(NO_READ);
  expect(await chat.sendFile("a.pdf", "application/pdf", pdf("Total due 42"))).toEqual(["Answered."]);
  expect(chat.lastRequest().said).toContain('[The attachment "a.pdf" says:]\nTotal due 42');

  expect(await chat.sendFile("main.ts", "video/mp2t", `\uFEFF${"x".repeat(50_000)}`)).toEqual([
    "I read only the start of main.ts, as it is long.",
    "Answered.",
  ]);
  expect(chat.lastRequest().said).toMatch(/says:\]\nx{12000}\n\[The rest of it is cut off/);
});

test("a file in a dense script takes at most 30% of the window too", async () => {
  const chat = await startSeeingBot(NO_READ);
  expect(await chat.sendFile("a.txt", "text/plain", "漢".repeat(11_000))).toContain(en.attachment.cut("a.txt"));
  expect(estimateTokens(chat.lastRequest().said.match(/漢+/)[0])).toBeLessThanOrEqual(3001);
});

test("a text file is read by its byte-order mark, and of one in an old code page both sides are told", async () => {
  const chat = await startSeeingBot();
  expect(await chat.sendFile("a.csv", "text/csv", Buffer.from("\uFEFFنام\r\nAnn", "utf16le"))).toEqual(["Answered."]);
  expect(chat.lastRequest().said).toContain("says:]\nنام\nAnn\n[End");

  const sent = await chat.sendFile("b.csv", "text/csv", Buffer.from("Jos\xe9;3", "latin1"));
  expect(sent).toEqual([en.attachment.garbled("b.csv"), "Answered."]);
  expect(chat.lastRequest().said).toContain('UTF-8.]\n[The attachment "b.csv" says:]\nJos\uFFFD;3');
});

test("a screenshot stays a PNG, and a photo that is too heavy as one becomes a JPEG", async () => {
  const raw = { width: 1200, height: 1200, channels: 4 };
  const noise = createHash("shake256", { outputLength: 1200 * 1200 * 4 }).digest();
  const heavy = await scaleImage(await sharp(noise, { raw }).png({ compressionLevel: 0 }).toBuffer(), 1200);

  expect(heavy.mediaType).toBe("image/jpeg");
  expect(heavy.bytes.length).toBeLessThan(2 ** 20);
  expect((await scaleImage(await photo().png().toBuffer(), 1200)).mediaType).toBe("image/png");
});

test("of an animation, the model gets the first frame", async () => {
  const frames = [await photo().toBuffer(), await photo().negate().toBuffer()];
  const { bytes } = await scaleImage(
    await sharp(frames, { join: { animated: true } })
      .gif()
      .toBuffer(),
    100,
  );
  const { data, info } = await sharp(bytes).raw().toBuffer({ resolveWithObject: true });
  expect([info.width, info.height]).toEqual([100, 50]);
  expect(data[0]).toBeLessThan(20);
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
