import { decodeText, withoutNuls } from "../../base/decoding.js";
import { codeOf } from "../../base/errors.js";
import type { Attachment } from "../../core/channel/messages.js";
import type { Image } from "../../core/provider/provider.js";

export const MAX_BYTES = 20 * 1024 * 1024;

/** Why an attachment cannot be used. Each has a sentence in the catalog. */
export type Problem =
  | "too_large"
  | "too_many"
  | "not_fetched"
  | "corrupt"
  | "unpacks_too_large"
  | "no_room"
  | "unsupported"
  | "no_vision"
  | "no_text"
  | "no_transcriber"
  | "unknown_length"
  | "not_transcribed";

export type Contents =
  | { kind: "image"; bytes: Uint8Array; mediaType: Image["mediaType"] }
  | { kind: "text" | "speech"; text: string; outline?: string }
  | { kind: "problem"; problem: Problem; cause?: unknown };

export interface Abilities {
  seesImages: boolean;
  imageMaxPx: number;
  maxChars: number;
  /** Absent if transcription is not set up. It resolves with `undefined` if a cap needs a length that cannot be told. */
  transcribe?(attachment: Attachment, bytes: Uint8Array<ArrayBuffer>, signal: AbortSignal): Promise<string | undefined>;
}

type Kind = "image" | "pdf" | "office" | "audio" | "video" | "other";

const OFFICE_NAME = /\.((doc|dot|xls|xlt|ppt|pps|pot)[xm]|o[dt][tsp])$/i;

export function kindOf({ mediaType = "", name = "" }: Attachment): Kind {
  // SVG is text, and drawing it would run whatever it refers to.
  if (/^image\/(?!svg)/.test(mediaType) || /\.(jpe?g|png|gif|webp|hei[cf])$/i.test(name)) return "image";
  if (mediaType === "application/pdf" || /\.pdf$/i.test(name)) return "pdf";
  if (/\b(office|open)document\./.test(mediaType) || OFFICE_NAME.test(name)) return "office";
  if (mediaType.startsWith("audio/") || /\.(mp3|m4a|og[ga]|opus|wav|flac)$/i.test(name)) return "audio";
  // Platforms take a TypeScript file for a video, by its extension.
  return mediaType.startsWith("video/") && !/\.m?ts$/i.test(name) ? "video" : "other";
}

/** What it means if reading a file of each kind fails, or takes too long. */
const IF_UNREAD: Record<Kind, Problem> = {
  image: "corrupt",
  pdf: "corrupt",
  office: "corrupt",
  audio: "not_transcribed",
  video: "unsupported",
  other: "unsupported",
};

export function whyUnread(attachment: Attachment, error: unknown): Problem {
  return codeOf(error) === "unpacks_too_large" ? "unpacks_too_large" : IF_UNREAD[kindOf(attachment)];
}

/** Why an attachment cannot be read, if that is known before it is downloaded. */
export function problemBeforeDownload(
  attachment: Attachment,
  { seesImages, transcribe }: Abilities,
): Problem | undefined {
  const kind = kindOf(attachment);
  if (kind === "video") return "unsupported";
  if (kind === "image" && !seesImages) return "no_vision";
  if (kind === "audio" && !transcribe) return "no_transcriber";
  return (attachment.sizeBytes ?? 0) > MAX_BYTES ? "too_large" : undefined;
}

/**
 * Of a text file, only enough is read to have more than `maxChars`: a character takes four bytes at most, and the
 * byte-order mark and a character that is cut in two count as one each.
 */
export function bytesToRead(attachment: Attachment, maxChars: number): number {
  return kindOf(attachment) === "other" ? 4 * (maxChars + 2) : MAX_BYTES;
}

/** Each reader's library is loaded by the first attachment that needs it. */
export async function readContents(
  attachment: Attachment,
  bytes: Uint8Array<ArrayBuffer>,
  { imageMaxPx, maxChars, transcribe }: Abilities,
  signal: AbortSignal,
): Promise<Contents> {
  const kind = kindOf(attachment);
  if (kind === "image") {
    const { scaleImage } = await import("./image.js");
    return { kind, ...(await scaleImage(bytes, imageMaxPx, signal)) };
  }
  if (kind === "pdf" || kind === "office") {
    const { readDocument } = await import("./documents.js");
    const { text, outline } = await readDocument(kind, bytes.buffer, { fromLine: 1, maxChars, signal });
    return withText("text", text, outline);
  }
  if (kind === "audio" && transcribe) {
    const words = await transcribe(attachment, bytes, signal);
    return words === undefined ? { kind: "problem", problem: "unknown_length" } : withText("speech", words);
  }

  const text = withoutNuls(decodeText(bytes));
  return text === undefined ? { kind: "problem", problem: "unsupported" } : withText("text", text);
}

function withText(kind: "text" | "speech", text: string, outline?: string): Contents {
  return text.trim() === "" ? { kind: "problem", problem: "no_text" } : { kind, text, outline };
}
