import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { join } from "node:path";
import type { Attachment } from "../../core/channel/messages.js";
import type { Space } from "../../core/tool/context.js";
import { storedPath } from "../../state/files/paths.js";
import { type Claim, type Disk, keepFile } from "../../state/files/quota.js";
import { writeToInbox } from "../space/open-file.js";
import { INBOX_FOLDER } from "../space/space.js";

const MAX_STEM_CHARS = 40;
const CHUNK_BYTES = 256 * 1024;

/** The usual extensions that are not the last word of their media type. `read` tells a file's kind by its extension. */
const EXTENSIONS = new Map([
  ["image/jpeg", "jpg"],
  ["image/svg+xml", "svg"],
  ["audio/mpeg", "mp3"],
  ["audio/mp4", "m4a"],
  ["video/quicktime", "mov"],
  ["text/plain", "txt"],
  ["text/markdown", "md"],
  ["application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx"],
  ["application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx"],
  ["application/vnd.openxmlformats-officedocument.presentationml.presentation", "pptx"],
  ["application/vnd.oasis.opendocument.text", "odt"],
  ["application/vnd.oasis.opendocument.spreadsheet", "ods"],
  ["application/vnd.oasis.opendocument.presentation", "odp"],
]);

/** An attachment that was downloaded, or a file that a tool was given. */
interface Received {
  attachment: Pick<Attachment, "name" | "mediaType">;
  file: FileHandle | Uint8Array;
  sizeBytes: number;
}

/**
 * Keeps a whole attachment in a space's inbox, and resolves with its path there, or `undefined` if the quota has no room.
 * The name has a digest of its owner and content in it, so it replaces no other file, and a repeated turn adds no copy.
 */
export async function keepInInbox(
  disk: Disk,
  space: Space,
  { attachment, file, sizeBytes }: Received,
  { person, session, ...terms }: Claim,
): Promise<string | undefined> {
  const hash = createHash("sha256");
  for await (const chunk of chunksOf(file)) hash.update(chunk);
  const digest = hash.digest("hex");
  const tag = createHash("sha256")
    .update(JSON.stringify([person, session, digest]))
    .digest("hex");

  const name = safeName(attachment, tag.slice(0, 10));
  const path = storedPath(disk.stateDir, join(space.root, INBOX_FOLDER, name));
  const write = async () => void (await writeToInbox(space, name, chunksOf(file)));
  const kept = await keepFile(disk, { pool: "received", path, sizeBytes, person, session, digest }, terms, write);
  return kept && `${INBOX_FOLDER}/${name}`;
}

/** A name of letters, digits, `_`, `-` and dots, which needs no quoting in a shell and is allowed on every file system. */
export function safeName({ name = "", mediaType = "" }: Pick<Attachment, "name" | "mediaType">, tag: string): string {
  const type = mediaType.replace(/;.*/s, "").trim().toLowerCase();
  const [, stem = name, given] = /^(.*?)\.((?:tar\.)?[a-z\d]{1,10})$/is.exec(name) ?? [];
  const extension = given?.toLowerCase() ?? EXTENSIONS.get(type) ?? /\/(?:x-)?([a-z\d]{1,10})$/.exec(type)?.[1];

  const words = stem.normalize("NFC").match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*/gu) ?? [];
  const readable = [...words.join("-")].slice(0, MAX_STEM_CHARS).join("");
  return `${readable || /^(image|audio|video)\b/.exec(type)?.[0] || "file"}-${tag}${extension ? `.${extension}` : ""}`;
}

/** Every chunk is the same buffer, so that a crowd's files leave no garbage. */
async function* chunksOf(file: Received["file"]): AsyncGenerator<Uint8Array> {
  if (file instanceof Uint8Array) return yield file;
  const buffer = new Uint8Array(CHUNK_BYTES);
  for (let position = 0; ; ) {
    const { bytesRead } = await file.read(buffer, 0, CHUNK_BYTES, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
