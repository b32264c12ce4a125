import type { Attachment } from "../channel/messages.js";
import type { Config } from "../config/schema.js";
import type { Image } from "../providers/provider.js";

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
  | "not_transcribed";

export type Contents =
  | { kind: "image"; bytes: Uint8Array; mediaType: Image["mediaType"] }
  | { kind: "text" | "speech"; text: string }
  | { kind: "problem"; problem: Problem; cause?: unknown };

export interface Abilities {
  seesImages: boolean;
  imageMaxPx: number;
  maxChars: number;
  transcriber: Config["tools"]["media"]["audio"];
  signal: AbortSignal;
}

type Kind = "image" | "pdf" | "audio" | "video" | "other";

export function kindOf({ mediaType = "", name = "" }: Attachment): Kind {
  // SVG is text, and drawing it would run whatever it refers to.
  if (/^image\/(?!svg)/.test(mediaType) || /\.(jpe?g|png|gif|webp)$/i.test(name)) return "image";
  if (mediaType === "application/pdf" || /\.pdf$/i.test(name)) return "pdf";
  if (mediaType.startsWith("audio/")) return "audio";
  // Platforms take a TypeScript file for a video, by its extension.
  return mediaType.startsWith("video/") && !/\.m?ts$/i.test(name) ? "video" : "other";
}

/** What can be told without fetching it. */
export function foreseenProblem(attachment: Attachment, { seesImages, transcriber }: Abilities): Problem | undefined {
  const kind = kindOf(attachment);
  if (kind === "video") return "unsupported";
  if (kind === "image" && !seesImages) return "no_vision";
  if (kind === "audio" && !transcriber) return "no_transcriber";
  return (attachment.sizeBytes ?? 0) > MAX_BYTES ? "too_large" : undefined;
}

/** Each reader's library is loaded by the first attachment that needs it. */
export async function readContents(
  attachment: Attachment,
  bytes: Uint8Array<ArrayBuffer>,
  can: Abilities,
): Promise<Contents> {
  const kind = kindOf(attachment);
  try {
    if (kind === "image") return { kind, ...(await (await import("./image.js")).scaleImage(bytes, can.imageMaxPx)) };
    if (kind === "pdf") return withText("text", await (await import("./pdf.js")).pdfText(bytes, can));
    if (kind === "audio" && can.transcriber) {
      const { transcribe } = await import("./speech.js");
      return withText("speech", await transcribe(attachment, bytes, can.transcriber, can.signal));
    }
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return text.includes("\0") ? { kind: "problem", problem: "unsupported" } : withText("text", text);
  } catch (cause) {
    const problem = kind === "other" ? "unsupported" : kind === "audio" ? "not_transcribed" : "corrupt";
    return { kind: "problem", problem, cause };
  }
}

function withText(kind: "text" | "speech", text: string): Contents {
  return text.trim() === "" ? { kind: "problem", problem: "no_text" } : { kind, text };
}
