import sharp, { type Sharp } from "sharp";
import { Semaphore } from "../../base/semaphore.js";
import { readInThread } from "../../base/thread.js";
import type { Image } from "../../core/provider/provider.js";
import type { FileJob } from "./file-worker.js";
import type { Pixels } from "./heic.js";

// Above any phone's ordinary photo, and far below what a small crafted file can claim.
const MAX_PIXELS = 120_000_000;
// Every later request carries it again, beside up to 19 others, and Anthropic takes 5 MB an image and 32 MB in all.
const MAX_PNG_BYTES = 1 << 20;

// The library's cache would keep people's pictures in memory, and SVG in disguise must not be drawn.
sharp.cache(false);
sharp.block({ operation: ["VipsForeignLoadSvg"] });

// A HEIC photo is decoded whole, outside the thread's heap. The limit admits a phone's 50-megapixel mode.
const MAX_HEIC_PIXELS = 51_000_000;
const heicDecoders = new Semaphore(1);

interface Scaled {
  bytes: Uint8Array;
  mediaType: Image["mediaType"];
}

/** Upright, no larger than `maxPx` on its long side, and without its metadata, which can hold a location. */
export async function scaleImage(
  original: Uint8Array,
  maxPx: number,
  signal: AbortSignal = new AbortController().signal,
): Promise<Scaled> {
  const image = sharp(original, { limitInputPixels: MAX_PIXELS });
  const { format, compression, width, height } = await image.metadata();
  if (compression !== "hevc") return encode(image, maxPx, { mayStayPng: format === "png" });

  if (width * height > MAX_HEIC_PIXELS) throw new Error("the HEIC photo has too many pixels");
  return heicDecoders.run(1, signal, async () => {
    const job: FileJob = { format: "heic", bytes: new Uint8Array(original) };
    const { data, ...size } = await readInThread<Pixels>("#file-worker", job, signal, [job.bytes.buffer]);
    return encode(sharp(data, { raw: { ...size, channels: 4 } }), maxPx, { mayStayPng: false });
  });
}

/** For an image that `scaleImage` made under a higher limit. It keeps its format. `undefined` if it is small enough. */
export async function shrinkImage(scaled: Uint8Array, maxPx: number): Promise<Buffer | undefined> {
  const image = sharp(scaled);
  const { width, height } = await image.metadata();
  return Math.max(width, height) > maxPx ? image.resize(maxPx, maxPx, { fit: "inside" }).toBuffer() : undefined;
}

async function encode(original: Sharp, maxPx: number, { mayStayPng }: { mayStayPng: boolean }): Promise<Scaled> {
  const image = original.autoOrient().resize(maxPx, maxPx, { fit: "inside", withoutEnlargement: true });

  // A PNG is usually a screenshot, whose text JPEG would smear. A large one is a photo.
  if (mayStayPng) {
    const bytes = await image.png().toBuffer();
    if (bytes.length <= MAX_PNG_BYTES) return { bytes, mediaType: "image/png" };
  }
  return {
    bytes: await image.flatten({ background: "white" }).jpeg({ quality: 85 }).toBuffer(),
    mediaType: "image/jpeg",
  };
}
