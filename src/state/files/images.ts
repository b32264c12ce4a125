import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/errors.js";
import { writeWhole } from "../../base/write-whole.js";
import type { Image } from "../../core/provider/provider.js";
import { IMAGES, imageFolder } from "./paths.js";

/**
 * The path says whose image it is, and ends in a digest of the content, so a repeated turn stores nothing twice.
 * The file is on disk before anything refers to it.
 */
export async function saveImage(
  stateDir: string,
  owner: { session: string; person: string },
  { bytes, mediaType }: { bytes: Uint8Array; mediaType: Image["mediaType"] },
): Promise<Image> {
  const digest = createHash("sha256").update(bytes).digest("hex");
  const name = `${imageFolder(owner)}/${digest}.${mediaType.slice("image/".length)}`;
  await writeWhole(join(stateDir, IMAGES, name), bytes);
  return { name, mediaType };
}

export function loadImage(stateDir: string, { name }: Image): string | undefined {
  try {
    return readFileSync(join(stateDir, IMAGES, name), "base64");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
