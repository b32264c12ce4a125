/** Bounds the time that parsing a crafted file can take. */
const MAX_BOXES = 200_000;

/** The boxes that lead to a track's samples, and how far into each its first child lies. */
const CHILDREN_AT = new Map([
  ...["moov", "trak", "edts", "mdia", "minf", "stbl", "moof", "traf"].map((type) => [type, 8] as const),
  ["stsd", 16],
  ["mp4a", 36],
]);

const AAC_FRAME_SAMPLES = 1024;
/** Main, LC, HE and HE version 2. */
const AAC_TYPES = [1, 2, 5, 29];
const AAC_RATES = [96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8000, 7350];

/** AAC only, whole or in fragments. Each sample is one frame. */
export function mp4Seconds(file: Buffer): number | undefined {
  const rates: number[] = [];
  let [soundTracks, frames, plays] = [0, 0, 1];

  for (let at = 0, boxes = 0; at + 8 <= file.length; boxes += 1) {
    const type = file.toString("latin1", at + 4, at + 8);
    const size = sizeOfBox(file, at);
    if (size < 8 || boxes === MAX_BOXES) return undefined;

    if (type === "hdlr" && file.toString("latin1", at + 16, at + 20) === "soun") soundTracks += 1;
    if (type === "esds") rates.push(aacRate(file, at + 12) ?? 0);
    if (type === "stsz" || type === "stz2") frames += file.readUInt32BE(at + 16);
    if (type === "trun") frames += file.readUInt32BE(at + 12);
    // Each entry of an edit list can play the whole track again.
    if (type === "elst") plays = Math.max(plays, file.readUInt32BE(at + 12));
    at += CHILDREN_AT.get(type) ?? size;
  }

  const [rate] = rates;
  return rate && rates.length === 1 && soundTracks === 1 ? (plays * frames * AAC_FRAME_SAMPLES) / rate : undefined;
}

/** A size of 0 means the rest of the file, and one of 1 that the size follows in 64 bits. */
function sizeOfBox(file: Buffer, at: number): number {
  const size = file.readUInt32BE(at);
  return size === 1 ? Number(file.readBigUInt64BE(at + 8)) : size || file.length - at;
}

/** Three descriptors lie one inside the other: the stream's, the decoder's, and AAC's own. */
function aacRate(file: Buffer, at: number): number | undefined {
  const stream = bodyOfDescriptor(file, at, 3);
  const hasOptionalFields = stream && file.readUInt8(stream + 2) >> 5 !== 0;
  const decoder = stream && !hasOptionalFields && bodyOfDescriptor(file, stream + 3, 4);
  const config = decoder && file[decoder] === 0x40 && bodyOfDescriptor(file, decoder + 13, 5);
  if (!config) return undefined;

  const bits = file.readUInt16BE(config);
  return AAC_TYPES.includes(bits >> 11) ? AAC_RATES[(bits >> 7) & 15] : undefined;
}

/** After the tag comes a length of up to four bytes, each but the last with its top bit set. */
function bodyOfDescriptor(file: Buffer, at: number, tag: number): number | undefined {
  const last = file.subarray(at + 1, at + 5).findIndex((byte) => byte < 0x80);
  return file[at] === tag && last !== -1 ? at + 2 + last : undefined;
}
