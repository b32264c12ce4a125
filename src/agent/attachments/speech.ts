import { z } from "zod";
import { parseAnswer, readLimited } from "../../base/http.js";
import { urlUnder } from "../../base/url.js";
import type { Attachment } from "../../core/channel/messages.js";
import { httpFailure, unreachable } from "../../core/provider/failure.js";
import type { Transcriber } from "./config.js";

const MAX_ANSWER_BYTES = 8 << 20;

const count = z.int().nonnegative();
/** A model is billed either by the length of the audio or in tokens, and reports whichever it is. */
const usage = z.union([
  z.object({ seconds: z.number().nonnegative() }),
  z.object({ input_tokens: count, output_tokens: count }),
]);
// A transcript that was paid for is kept even if its usage has an unknown shape.
const answer = z.object({ text: z.string(), usage: usage.optional().catch(undefined) });

export type SpeechUsage = z.output<typeof usage>;
export type Transcript = z.output<typeof answer>;

/** These endpoints tell the format by the file's name, and voice notes come with none or an odd one. */
const EXTENSIONS: [extension: string, namedAs: RegExp][] = [
  ["ogg", /\b(og[ga]|opus)\b/],
  ["mp3", /\b(mp3|mpeg3?|mpga)\b/],
  ["m4a", /\b(m4a|mp4)\b/],
  ["wav", /\bwave?\b/],
  ["flac", /\bflac\b/],
  ["webm", /\bweb[ma]\b/],
];

/** Asks an OpenAI-compatible transcription endpoint. If it rejects with a `ModelFailure`, no transcript was received. */
export async function transcribe(
  attachment: Attachment,
  bytes: Uint8Array<ArrayBuffer>,
  transcriber: Transcriber,
  signal: AbortSignal,
): Promise<Transcript> {
  const body = new FormData();
  body.set("model", transcriber.model);
  body.set("file", new Blob([bytes], { type: attachment.mediaType }), `voice.${extensionOf(attachment)}`);
  const response = await postToAudioApi(transcriber, "transcriptions", body, signal);

  const received = await readLimited(response, MAX_ANSWER_BYTES);
  const { data } = answer.safeParse(received && parseAnswer(received));
  if (!data) throw new Error("the transcription endpoint's answer holds no text");
  return data;
}

/** Resolves with a response that is a success. It asks only once, as each request may have to be paid for. */
export async function postToAudioApi(
  { baseUrl, apiKey }: Pick<Transcriber, "baseUrl" | "apiKey">,
  route: "transcriptions" | "speech",
  body: FormData | Blob,
  signal: AbortSignal,
): Promise<Response> {
  const headers: Record<string, string> = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  const response = await fetch(urlUnder(baseUrl, `/audio/${route}`), { method: "POST", headers, body, signal }).catch(
    (error) => Promise.reject(signal.aborted ? error : unreachable(baseUrl, error)),
  );
  if (response.ok) return response;

  await response.body?.cancel();
  const { status } = response;
  throw httpFailure({ status, headers: response.headers, detail: `the ${route} endpoint answered ${status}` });
}

/** A format that OpenAI does not take keeps its own name, as another server may. */
function extensionOf({ mediaType = "", name = "" }: Attachment): string {
  const hints = [/^audio\/(?:x-)?([\w.-]+)/.exec(mediaType), /\.(\w+)$/.exec(name)].flatMap(
    (match) => match?.[1]?.toLowerCase() ?? [],
  );
  const known = hints.flatMap((hint) => EXTENSIONS.find(([, namedAs]) => namedAs.test(hint))?.[0] ?? []);
  return known[0] ?? hints[0] ?? "ogg";
}
