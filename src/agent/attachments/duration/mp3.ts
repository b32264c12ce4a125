const MPEG_1 = { samples: 1152, kbps: [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320] };
const MPEG_2 = { samples: 576, kbps: [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160] };

/** By the two version bits of a frame's header. */
const VERSIONS = [
  { ...MPEG_2, rates: [11_025, 12_000, 8000] },
  undefined,
  { ...MPEG_2, rates: [22_050, 24_000, 16_000] },
  { ...MPEG_1, rates: [44_100, 48_000, 32_000] },
];

const LEAST_BYTES_PER_SECOND = 1000;

/** Bytes that are in no frame, such as a tag at the end, count as sound at the lowest bit rate. */
export function mp3Seconds(file: Buffer): number | undefined {
  if (!frameAt(file, 0)) return undefined;

  let [seconds, otherBytes] = [0, 0];
  for (let at = 0; at < file.length; ) {
    const frame = frameAt(file, at);
    if (frame) seconds += frame.seconds;
    else otherBytes += 1;
    at += frame?.length ?? 1;
  }
  return seconds + otherBytes / LEAST_BYTES_PER_SECOND;
}

/** A frame starts with 11 set bits, the version, and 01 for layer III. */
function frameAt(file: Buffer, at: number): { seconds: number; length: number } | undefined {
  const second = file[at + 1] ?? 0;
  if (file[at] !== 0xff || (second & 0b1110_0110) !== 0b1110_0010) return undefined;

  const third = file[at + 2] ?? 0;
  const version = VERSIONS[(second >> 3) & 3];
  const kbps = version?.kbps[third >> 4];
  const rate = version?.rates[(third >> 2) & 3];
  if (!version || !kbps || !rate) return undefined;

  const padding = (third >> 1) & 1;
  return { seconds: version.samples / rate, length: Math.floor((version.samples * kbps * 125) / rate) + padding };
}
