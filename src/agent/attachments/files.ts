import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/errors.js";
import { writeWhole } from "../../base/write-whole.js";
import type { Image } from "../../core/provider/provider.js";

const folderIn = (stateDir: string) => join(stateDir, "attachments");

/** Named by its content, so that a repeated turn stores nothing twice. It is on disk before anything refers to it. */
export async function saveImage(stateDir: string, bytes: Uint8Array, mediaType: Image["mediaType"]): Promise<Image> {
  const name = `${createHash("sha256").update(bytes).digest("hex")}.${mediaType.slice("image/".length)}`;
  await writeWhole(join(folderIn(stateDir), name), bytes);
  return { name, mediaType };
}

export function loadImage(stateDir: string, { name }: Image): string | undefined {
  try {
    return readFileSync(join(folderIn(stateDir), name), "base64");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
