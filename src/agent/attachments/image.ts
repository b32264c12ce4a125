import sharp from "sharp";
import type { Image } from "../../core/provider/provider.js";

// Above any phone's ordinary photo, and far below what a small crafted file can claim.
const MAX_PIXELS = 120_000_000;
// Every later request carries it again, beside up to 19 others, and Anthropic takes 5 MB an image and 32 MB in all.
const MAX_PNG_BYTES = 1 << 20;

// The library's cache would keep people's pictures in memory, and SVG in disguise must not be drawn.
sharp.cache(false);
sharp.block({ operation: ["VipsForeignLoadSvg"] });

/** Upright, no larger than `maxPx` on its long side, and without its metadata, which can hold a location. */
export async function scaleImage(
  original: Uint8Array,
  maxPx: number,
): Promise<{ bytes: Uint8Array; mediaType: Image["mediaType"] }> {
  const image = sharp(original, { limitInputPixels: MAX_PIXELS })
    .autoOrient()
    .resize(maxPx, maxPx, { fit: "inside", withoutEnlargement: true });

  // A PNG is usually a screenshot, whose text JPEG would smear. A large one is a photo.
  if ((await image.metadata()).format === "png") {
    const bytes = await image.png().toBuffer();
    if (bytes.length <= MAX_PNG_BYTES) return { bytes, mediaType: "image/png" };
  }
  return {
    bytes: await image.flatten({ background: "white" }).jpeg({ quality: 85 }).toBuffer(),
    mediaType: "image/jpeg",
  };
}
