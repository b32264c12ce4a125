import { decodeText } from "../../base/decoding.js";
import type { Attachment } from "../../core/channel/messages.js";
import type { Image } from "../../core/provider/provider.js";

export const MAX_BYTES = 20 * 1024 * 1024;

/** Why an attachment cannot be used. Each has a sentence in the catalog. */
export type Problem =
  | "too_large"
  | "too_many"
  | "not_fetched"
  | "corrupt"
  | "unsupported"
  | "no_vision"
  | "no_text"
  | "no_transcriber"
  | "unknown_length"
  | "not_transcribed";

export type Contents =
  | { kind: "image"; bytes: Uint8Array; mediaType: Image["mediaType"] }
  | { kind: "text" | "speech"; text: string }
  | { kind: "problem"; problem: Problem; cause?: unknown };

export interface Abilities {
  seesImages: boolean;
  imageMaxPx: number;
  maxChars: number;
  /** Absent if transcription is not set up. It resolves with `undefined` if a cap needs a length that cannot be told. */
  transcribe?(attachment: Attachment, bytes: Uint8Array<ArrayBuffer>, signal: AbortSignal): Promise<string | undefined>;
}

type Kind = "image" | "pdf" | "audio" | "video" | "other";

export function kindOf({ mediaType = "", name = "" }: Attachment): Kind {
  // SVG is text, and drawing it would run whatever it refers to.
  if (/^image\/(?!svg)/.test(mediaType) || /\.(jpe?g|png|gif|webp)$/i.test(name)) return "image";
  if (mediaType === "application/pdf" || /\.pdf$/i.test(name)) return "pdf";
  if (mediaType.startsWith("audio/") || /\.(mp3|m4a|og[ga]|opus|wav|flac)$/i.test(name)) return "audio";
  // Platforms take a TypeScript file for a video, by its extension.
  return mediaType.startsWith("video/") && !/\.m?ts$/i.test(name) ? "video" : "other";
}

/** What it means if reading a file of each kind fails, or takes too long. */
export const IF_UNREAD: Record<Kind, Problem> = {
  image: "corrupt",
  pdf: "corrupt",
  audio: "not_transcribed",
  video: "unsupported",
  other: "unsupported",
};

/** Why an attachment cannot be used, if that is known before it is downloaded. */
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
    return { kind, ...(await scaleImage(bytes, imageMaxPx)) };
  }
  if (kind === "pdf") {
    const { pdfText } = await import("./pdf.js");
    return withText("text", await pdfText(bytes.buffer, { maxChars, signal }));
  }
  if (kind === "audio" && transcribe) {
    const words = await transcribe(attachment, bytes, signal);
    return words === undefined ? { kind: "problem", problem: "unknown_length" } : withText("speech", words);
  }

  const text = decodeText(bytes);
  return text.includes("\0") ? { kind: "problem", problem: "unsupported" } : withText("text", text);
}

function withText(kind: "text" | "speech", text: string): Contents {
  return text.trim() === "" ? { kind: "problem", problem: "no_text" } : { kind, text };
}
