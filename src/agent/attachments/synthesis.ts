import { readLimited } from "../../base/http.js";
import { parseLongMarkdown } from "../../base/markdown/parse-long.js";
import { renderMarkup } from "../../base/markdown/rich-text.js";
import { head } from "../../base/text.js";
import type { Speaker } from "./config.js";
import { MAX_BYTES } from "./contents.js";
import { postToAudioApi } from "./speech.js";

/** OpenAI takes 4,096 characters, which is four or five minutes of speech. */
const MAX_SPOKEN_CHARS = 4000;

/** What can be read out of an answer: its words, without markup, addresses or blocks of code, up to the limit. */
export async function spokenText(markdown: string, signal: AbortSignal): Promise<{ text: string; isCut: boolean }> {
  const whole = renderMarkup(await parseLongMarkdown(markdown, signal), {
    escape: (text) => text.replace(/\bhttps?:\/\/([^\s/]+)\S*/g, "$1"),
    wrap: ({ kind }, content) => (kind === "pre" ? "" : content),
  }).trim();
  if (whole.length <= MAX_SPOKEN_CHARS) return { text: whole, isCut: false };

  const start = head(whole, MAX_SPOKEN_CHARS);
  const last = new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(start).containing(start.length - 1);
  return { text: start.slice(0, last?.index || undefined).trim(), isCut: true };
}

/** Resolves with Opus in an Ogg file. If it rejects with a `ModelFailure`, no audio was received. */
export async function synthesize(input: string, speaker: Speaker, signal: AbortSignal): Promise<Uint8Array> {
  const { model, voice } = speaker;
  const body = new Blob([JSON.stringify({ model, voice, input, response_format: "opus" })], {
    type: "application/json",
  });
  const audio = await readLimited(await postToAudioApi(speaker, "speech", body, signal), MAX_BYTES);
  if (!audio || Buffer.from(audio.subarray(0, 4)).toString() !== "OggS") {
    throw new Error("the speech endpoint's answer is no Ogg file of up to 20 MB");
  }
  return audio;
}
