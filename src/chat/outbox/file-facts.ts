import { extname } from "node:path";
import { getExtension, getMimeType, mimes } from "hono/utils/mime";
import { head, printable } from "../../base/text.js";
import type { FileFacts, NewFile } from "../../core/channel/messages.js";

/** At three bytes for each, a name stays within the 255 that file systems allow. */
const MAX_NAME_LENGTH = 80;
const MAX_EXTENSION_LENGTH = 12;
const OFFICE = "application/vnd.openxmlformats-officedocument";
const MEDIA_TYPES = {
  ...mimes,
  docx: `${OFFICE}.wordprocessingml.document`,
  xlsx: `${OFFICE}.spreadsheetml.sheet`,
  pptx: `${OFFICE}.presentationml.presentation`,
  md: "text/markdown",
  m4a: "audio/mp4",
  ogg: "audio/ogg",
  ts: "text/plain",
  wav: "audio/wav",
};

/** The formats that every platform shows as a picture, by how their files begin. */
const PICTURES = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xFF\xD8\xFF/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
};

/** A name that is safe in a header, on a screen and in a folder, with its extension kept. */
export function fileName(given: string): string {
  const last = given.split(/[/\\]/).at(-1) ?? "";
  const name = printable(last.toWellFormed())
    .replace(/[";:*?<>|]/g, "_")
    .trim();
  if (/^\.*$/.test(name)) return "file";
  if (name.length <= MAX_NAME_LENGTH) return name;
  const extension = head(extname(name), MAX_EXTENSION_LENGTH);
  return head(name, MAX_NAME_LENGTH - extension.length) + extension;
}

/** A file is a picture if its first bytes say so, whatever it is called. */
export function describeFile(
  { name, mediaType, voice }: Pick<NewFile, "name" | "mediaType" | "voice">,
  start: Buffer,
): FileFacts {
  const [picture] = Object.entries(PICTURES).find(([, sign]) => sign.test(start.toString("latin1"))) ?? [];
  if (picture) {
    // Some platforms go by the extension.
    const isNamedRight = getMimeType(name)?.startsWith("image/");
    return { name: isNamedRight ? name : `${name}.${getExtension(picture)}`, mediaType: picture, kind: "image" };
  }

  const [type] = /^[\w.+-]+\/[\w.+-]+/.exec(mediaType ?? getMimeType(name, MEDIA_TYPES) ?? "") ?? [];
  return { name, mediaType: type ?? "application/octet-stream", kind: voice ? "voice" : "document" };
}
