import type { IncomingMessage } from "node:http";

/** A file as a reader of a chat is shown it. */
export interface ShownFile {
  name: string;
  kind: "image" | "voice" | "document";
  bytes: Uint8Array;
}

export interface FormPart {
  /** Set if the part is a file. */
  filename?: string;
  mediaType?: string;
  bytes: Buffer;
}

/**
 * A form's parts by name, or `undefined` if the request holds none. `Response.formData` would not do: grammY writes file
 * names without quotation marks, which it refuses and Telegram takes.
 */
export function readMultipart({ headers }: IncomingMessage, body: Buffer): Map<string, FormPart> | undefined {
  const boundary = /^multipart\/form-data;\s*boundary="?([^";]+)/.exec(headers["content-type"] ?? "")?.[1];
  if (!boundary) return undefined;

  const parts = new Map<string, FormPart>();
  const delimiter = `\r\n--${boundary}`;
  for (let start = 0, end = body.indexOf(delimiter); end >= 0; start = end + 2, end = body.indexOf(delimiter, start)) {
    const gap = body.indexOf("\r\n\r\n", start);
    const heading = body.toString("utf8", start, gap);
    const field = (pattern: RegExp) => pattern.exec(heading)?.[1];
    parts.set(field(/\bname="([^"]*)"/) ?? "", {
      filename: field(/\bfilename="?([^";\r]*)/),
      mediaType: field(/^content-type: ?(.*)/im),
      bytes: body.subarray(gap + 4, end),
    });
  }
  return parts;
}

/** A picture's size, or `undefined` if it is none. The platforms decode what they are sent. */
export async function pictureSize(bytes: Uint8Array): Promise<{ width: number; height: number } | undefined> {
  const { default: sharp } = await import("sharp");
  const facts = await sharp(bytes)
    .metadata()
    .catch(() => undefined);
  return facts && ["png", "jpeg", "gif", "webp"].includes(facts.format) ? facts : undefined;
}

/** For a platform that goes by the name. */
export const kindByName = (name: string): ShownFile["kind"] =>
  /\.(png|jpe?g|gif|webp)$/i.test(name) ? "image" : "document";
