export const MAX_OPUS_PACKET_MS = 120;

/** The length of a frame in each of the 32 configurations: SILK, hybrid and CELT (RFC 6716, section 3.1). */
const FRAME_MS = [
  ...[10, 20, 40, 60, 10, 20, 40, 60, 10, 20, 40, 60],
  ...[10, 20, 10, 20],
  ...[2.5, 5, 10, 20, 2.5, 5, 10, 20, 2.5, 5, 10, 20, 2.5, 5, 10, 20],
];

/** A packet's first byte says how long its frames are, and whether it has one, two, or as many as the next byte says. */
export function opusPacketMs(file: Buffer, at: number): number {
  const first = file[at] ?? 0;
  const code = first & 3;
  const frames = code === 3 ? (file[at + 1] ?? 0) & 63 : Math.min(code + 1, 2);
  return Math.min(MAX_OPUS_PACKET_MS, frames * (FRAME_MS[first >> 3] ?? 0));
}
