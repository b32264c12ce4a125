import { MAX_OPUS_PACKET_MS, opusPacketMs } from "./opus.js";

/** Over five hours at the usual packet length. It bounds the time that a crafted file can take. */
const MAX_ELEMENTS = 1_000_000;

const ID = { codec: 0x86, encodings: 0x6d80, block: 0xa1, simpleBlock: 0xa3 };
/** The segment, the tracks, a track, a cluster and a block group. */
const PARENTS = [0x18538067, 0x1654ae6b, 0xae, 0x1f43b675, 0xa0];
const LACING = 0b110;

/** Opus only, as browsers record it. They write no duration, and leave the sizes of segment and clusters open. */
export function webmSeconds(file: Buffer): number | undefined {
  let isOpus = false;
  let totalMs = 0;

  for (let at = 0, elements = 0; at < file.length; elements += 1) {
    const id = file.readUIntBE(at, widthAt(file, at));
    // An encoded track is compressed or encrypted, so its packets cannot be read.
    if (id === ID.encodings || elements === MAX_ELEMENTS) return undefined;
    const sizeAt = at + widthAt(file, at);
    const body = sizeAt + widthAt(file, sizeAt);
    at = PARENTS.includes(id) ? body : body + numberAt(file, sizeAt);

    if (id === ID.block || id === ID.simpleBlock) totalMs += blockMs(file, body);
    // A decoder would look for more clusters inside an element that overruns the file.
    else if (at > file.length) return undefined;
    if (id === ID.codec) {
      if (file.toString("latin1", body, at) !== "A_OPUS") return undefined;
      isOpus = true;
    }
  }
  return isOpus ? totalMs / 1000 : undefined;
}

/** A block holds its track's number, a time, flags and a packet. A laced one holds a count and several packets. */
function blockMs(file: Buffer, at: number): number {
  const flagsAt = at + widthAt(file, at) + 2;
  const isLaced = file.readUInt8(flagsAt) & LACING;
  return isLaced ? (file.readUInt8(flagsAt + 1) + 1) * MAX_OPUS_PACKET_MS : opusPacketMs(file, flagsAt + 1);
}

/** The first set bit of a number marks how many bytes it has. */
const widthAt = (file: Buffer, at: number) => Math.clz32(file.readUInt8(at)) - 23;

function numberAt(file: Buffer, at: number): number {
  const width = widthAt(file, at);
  let value = file.readUInt8(at) & (0xff >> width);
  for (let i = 1; i < width; i += 1) value = value * 256 + file.readUInt8(at + i);
  return value;
}
