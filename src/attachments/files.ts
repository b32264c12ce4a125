import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../errors.js";
import type { Image } from "../providers/provider.js";

const folderIn = (stateDir: string) => join(stateDir, "attachments");

/** Named by its content, so that a repeated turn stores nothing twice. It is on disk before anything refers to it. */
export async function saveImage(stateDir: string, bytes: Uint8Array, mediaType: Image["mediaType"]): Promise<Image> {
  const folder = folderIn(stateDir);
  const name = `${createHash("sha256").update(bytes).digest("hex")}.${mediaType.slice("image/".length)}`;
  const unfinished = join(folder, `${randomUUID()}.tmp`);

  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(unfinished, bytes, { flush: true });
  await rename(unfinished, join(folder, name));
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
