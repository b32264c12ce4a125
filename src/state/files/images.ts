import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/errors.js";
import { writeWhole } from "../../base/write-whole.js";
import type { Image } from "../../core/provider/provider.js";
import { IMAGES, imageFolder } from "./paths.js";
import { type Claim, type Disk, keepFile } from "./quota.js";

/**
 * The path says whose image it is, and ends in a digest of the content, so a repeated turn stores nothing twice.
 * The file is on disk before anything refers to it. Resolves with `undefined` if the quota has no room for it.
 */
export async function saveImage(
  disk: Disk,
  { session, person, ...terms }: Claim,
  { bytes, mediaType }: { bytes: Uint8Array; mediaType: Image["mediaType"] },
): Promise<Image | undefined> {
  const digest = createHash("sha256").update(bytes).digest("hex");
  const name = `${imageFolder({ session, person })}/${digest}.${mediaType.slice("image/".length)}`;
  const path = `${IMAGES}/${name}`;
  const write = () => writeWhole(join(disk.stateDir, path), bytes);
  const kept = await keepFile(disk, { pool: "images", path, sizeBytes: bytes.length, person, session }, terms, write);
  return kept && { name, mediaType };
}

export function loadImage(stateDir: string, { name }: Image): string | undefined {
  try {
    return readFileSync(join(stateDir, IMAGES, name), "base64");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
