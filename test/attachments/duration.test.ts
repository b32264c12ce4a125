import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { measureSeconds } from "../../src/agent/attachments/duration/index.js";
import { scratchFolder } from "../support/scratch.js";

const SECONDS = 20;
const [SILENCE, NOISE] = ["anullsrc=r=8000:cl=mono", "anoisesrc=r=48000:seed=1"];

/** To a pipe, ffmpeg cannot go back and write the duration in the header. */
function encode(source, options, { piped = false } = {}) {
  const file = join(scratchFolder(), "recording");
  const args = ["-v", "error", "-f", "lavfi", "-i", source, "-t", String(SECONDS), ...options.split(" ")];
  const output = execFileSync("ffmpeg", [...args, piped ? "-" : file], { maxBuffer: 20 << 20 });
  return piped ? output : readFileSync(file);
}

test.each([
  [SILENCE, "-c libopus -b:a 500 -frame_duration 120 -f ogg"],
  [NOISE, "-c libopus -b:a 256k -f ogg"],
  [NOISE, "-c libvorbis -f ogg"],
  [SILENCE, "-c libmp3lame -b:a 8k -f mp3"],
  [NOISE, "-c libmp3lame -q:a 5 -f mp3"],
  [SILENCE, "-c flac -f flac"],
  [NOISE, "-c flac -ar 11025 -f flac"],
  [SILENCE, "-c pcm_u8 -ar 100 -f wav"],
  [NOISE, "-c pcm_s24le -f wav"],
  [SILENCE, "-c aac -f ipod"],
  [SILENCE, "-c aac -ar 44100 -movflags empty_moov -frag_duration 1000000 -f mp4"],
  [SILENCE, "-c libopus -b:a 6k -f webm"],
])("%s, encoded with %s, is measured with or without a duration in its header", (source, options) => {
  const files = [
    encode(source, options),
    ...(options.endsWith("ipod") ? [] : [encode(source, options, { piped: true })]),
  ];
  for (const file of files) {
    expect(measureSeconds(file)).toBeGreaterThanOrEqual(SECONDS);
    expect(measureSeconds(file)).toBeLessThan(1.1 * SECONDS);
  }

  const change = fc.tuple(fc.nat(600), fc.nat(255));
  const damaged = fc.property(fc.array(change), fc.nat(3000), (changes, length) => {
    const file = Buffer.from(files[0].subarray(0, length));
    for (const [at, byte] of changes) file[at] = byte;
    const seconds = measureSeconds(file);
    return seconds === undefined || (seconds > 0 && Number.isFinite(seconds));
  });
  fc.assert(damaged, { seed: 1 });
});

test.each(["-c libopus -f ogg", "-c libmp3lame -f mp3", "-c flac -f flac"])(
  "a second recording behind the first counts too, with %s",
  (options) => {
    const file = encode(SILENCE, options);
    expect(measureSeconds(Buffer.concat([file, file]))).toBeGreaterThanOrEqual(2 * SECONDS);
  },
);

test.each(["-c alac -f ipod", "-c adpcm_ms -f wav", "-c flac -f ogg", "-c libvorbis -f webm", "-c aac -f adts"])(
  "a codec that is not known in its container has no length: %s",
  (options) => expect(measureSeconds(encode(SILENCE, options))).toBeUndefined(),
);
