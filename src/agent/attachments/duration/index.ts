import { flacSeconds } from "./flac.js";
import { mp3Seconds } from "./mp3.js";
import { mp4Seconds } from "./mp4.js";
import { oggSeconds } from "./ogg.js";
import { wavSeconds } from "./wav.js";
import { webmSeconds } from "./webm.js";

// A budget must know how long a recording is before it is paid for. Its size does not tell, as an hour of silence
// fits in a few kilobytes, and the duration in its header is the sender's to choose. So each reader counts frames.

const FORMATS: [signature: RegExp, secondsOf: (file: Buffer) => number | undefined][] = [
  [/^OggS/, oggSeconds],
  [/^fLaC/, flacSeconds],
  [/^RIFF.{4}WAVE/s, wavSeconds],
  [/^.{4}ftyp/s, mp4Seconds],
  [/^.E\xdf\xa3/, webmSeconds],
  [/^\xff/, mp3Seconds],
];

/** How long a recording plays, or a little more. `undefined` if its format is unknown, or it is malformed. */
export function measureSeconds(bytes: Uint8Array): number | undefined {
  try {
    const file = withoutId3(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    const opening = file.toString("latin1", 0, 12);
    const seconds = FORMATS.find(([signature]) => signature.test(opening))?.[1](file);
    return seconds && Number.isFinite(seconds) ? Math.max(1, Math.round(seconds * 1000)) / 1000 : undefined;
  } catch (error) {
    // A header points past the end of the file.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The tag gives its size in four bytes of seven bits each. Some taggers leave zeros after it. */
function withoutId3(file: Buffer): Buffer {
  if (file.toString("latin1", 0, 3) !== "ID3") return file;
  let end = 10 + file.subarray(6, 10).reduce((size, byte) => (size << 7) | (byte & 0x7f), 0);
  while (file[end] === 0) end += 1;
  return file.subarray(end);
}
