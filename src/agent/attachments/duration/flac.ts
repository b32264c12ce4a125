/** Over four hours at the usual frame size. It bounds the time that a crafted file can take. */
const MAX_FRAMES = 200_000;

// By their codes in a frame's header (RFC 9639, section 9.1). A zero stands for a value that is given elsewhere.
const BLOCK_SIZES = [0, 192, 576, 1152, 2304, 4608, 0, 0, 256, 512, 1024, 2048, 4096, 8192, 16_384, 32_768];
const RATES = [0, 88_200, 176_400, 192_000, 8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000];
const SIZE_BYTES: Record<number, number> = { 6: 1, 7: 2 };
const GIVEN_RATES: Record<number, { bytes: number; unit: number }> = {
  12: { bytes: 1, unit: 1000 },
  13: { bytes: 2, unit: 1 },
  14: { bytes: 2, unit: 10 },
};

/** A frame does not give its length, so frames are found by their sync code and their header's checksum. */
export function flacSeconds(file: Buffer): number | undefined {
  const streamRate = file.readUIntBE(18, 3) >> 4;
  let [seconds, frames] = [0, 0];
  for (let at = 0; at < file.length - 1; at += 1) {
    if (file[at] !== 0xff || ((file[at + 1] ?? 0) & 0xfe) !== 0xf8) continue;
    if (++frames > MAX_FRAMES) return undefined;
    seconds += frameSeconds(file, at, streamRate);
  }
  return seconds;
}

/** 0 if the sync code turns out to be part of the sound. */
function frameSeconds(file: Buffer, start: number, streamRate: number): number {
  const codes = file[start + 2] ?? 0;
  const sizeBytes = SIZE_BYTES[codes >> 4] ?? 0;
  const givenRate = GIVEN_RATES[codes & 15];
  // The frame's number is written as in UTF-8, where the leading ones of the first byte count the bytes.
  const sizeAt = start + 4 + Math.max(1, Math.clz32(~((file[start + 4] ?? 0) << 24)));
  const rateAt = sizeAt + sizeBytes;
  const end = rateAt + (givenRate?.bytes ?? 0);
  if (crc8(file, start, end) !== file[end]) return 0;

  const samples = sizeBytes > 0 ? file.readUIntBE(sizeAt, sizeBytes) + 1 : (BLOCK_SIZES[codes >> 4] ?? 0);
  const rate = givenRate ? file.readUIntBE(rateAt, givenRate.bytes) * givenRate.unit : RATES[codes & 15];
  return samples / Math.min(streamRate, rate || streamRate);
}

function crc8(file: Buffer, start: number, end: number): number {
  let crc = 0;
  for (let at = start; at < end; at += 1) {
    crc ^= file[at] ?? 0;
    for (let bit = 0; bit < 8; bit += 1) crc = crc & 0x80 ? (crc << 1) ^ 0x107 : crc << 1;
  }
  return crc;
}
