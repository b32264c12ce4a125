import { plainText, type RichText } from "../../base/markdown/rich-text.js";
import type { FileLimits } from "../../core/channel/channel.js";
import type { StoredFile } from "../../state/outbox/stored-file.js";

/** One message on a platform. */
export interface Piece {
  text: RichText;
  files: StoredFile[];
}

/** A reply's text and then its files, as few messages as the platform allows. The end of the text is a caption if it fits. */
export function withFiles(
  texts: readonly RichText[],
  files: readonly StoredFile[],
  limits: FileLimits | undefined,
): Piece[] {
  const pieces = texts.map((text): Piece => ({ text, files: [] }));
  const albums = intoAlbums(files, limits).map((files): Piece => ({ text: plainText(""), files }));
  const [last, first] = [pieces.at(-1), albums[0]];
  const { maxCaptionLength = Number.POSITIVE_INFINITY } = limits ?? {};
  if (!last || !first || last.text.text.length > maxCaptionLength) return [...pieces, ...albums];
  return [...pieces.slice(0, -1), { ...first, text: last.text }, ...albums.slice(1)];
}

function intoAlbums(files: readonly StoredFile[], limits: FileLimits | undefined): StoredFile[][] {
  const { maxPerMessage = 1, maxBytes = 0 } = limits ?? {};
  const hasRoom = (album: StoredFile[], file: StoredFile) =>
    album.length < maxPerMessage &&
    album.every(({ kind }) => kind === file.kind && kind !== "voice") &&
    album.reduce((sum, { sizeBytes }) => sum + sizeBytes, file.sizeBytes) <= maxBytes;

  const albums: StoredFile[][] = [];
  for (const file of files) {
    const last = albums.at(-1);
    if (last && hasRoom(last, file)) last.push(file);
    else albums.push([file]);
  }
  return albums;
}
