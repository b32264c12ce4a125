import { z } from "zod";
import type { Attachment } from "../channel/messages.js";
import type { Abilities } from "./contents.js";

const answer = z.object({ text: z.string() });

// These endpoints tell the format by the file's name, and voice notes come with none or an odd one.
const EXTENSIONS: Record<string, string> = { mpeg: "mp3", mp4: "m4a", "x-m4a": "m4a", "x-wav": "wav", opus: "ogg" };

/** Asks an OpenAI-compatible transcription endpoint. */
export async function transcribe(
  { mediaType = "" }: Attachment,
  bytes: Uint8Array<ArrayBuffer>,
  { baseUrl, apiKey, model }: NonNullable<Abilities["transcriber"]>,
  signal: AbortSignal,
): Promise<string> {
  const subtype = /\/([\w-]+)/.exec(mediaType)?.[1] ?? "ogg";
  const body = new FormData();
  body.set("model", model);
  body.set("file", new Blob([bytes], { type: mediaType }), `voice.${EXTENSIONS[subtype] ?? subtype}`);

  const headers: Record<string, string> = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  const response = await fetch(`${baseUrl}/audio/transcriptions`, { method: "POST", headers, body, signal });
  if (!response.ok) throw new Error(`the transcription endpoint answered ${response.status}`);
  return answer.parse(await response.json()).text;
}
