import { MAX_OPUS_PACKET_MS, opusPacketMs } from "./opus.js";

const PAGE_START = Buffer.from("OggS\0");
const HEADER_BYTES = 27;
const FLAGS = { continued: 1, first: 2 };
/** A packet ends with its first segment that is shorter than this. */
const FULL_SEGMENT = 255;

interface Codec {
  headerPackets: number;
  packetMs(at: number, length: number): number;
}

/** Opus or Vorbis, in one stream or in several that follow each other (RFC 3533). */
export function oggSeconds(file: Buffer): number | undefined {
  let stream: (Codec & { serial: number; packets: number }) | undefined;
  let isInPacket = false;
  let totalMs = 0;

  for (let page = 0; page !== -1; ) {
    const flags = file.readUInt8(page + 5);
    const serial = file.readUInt32LE(page + 14);
    const body = page + HEADER_BYTES + file.readUInt8(page + 26);
    if (flags & FLAGS.first) {
      const codec = codecAt(file, body);
      // Streams that are interleaved begin before any has sound in it.
      if (!codec || (stream && stream.packets <= stream.headerPackets)) return undefined;
      stream = { ...codec, serial, packets: 0 };
    }
    if (stream?.serial !== serial) return undefined;
    if (!(flags & FLAGS.continued)) isInPacket = false;

    let at = body;
    for (let segment = page + HEADER_BYTES; segment < body; segment += 1) {
      const length = file[segment] ?? 0;
      if (!isInPacket && ++stream.packets > stream.headerPackets) totalMs += stream.packetMs(at, length);
      isInPacket = length === FULL_SEGMENT;
      at += length;
    }

    // A decoder that finds a page damaged looks for another inside it.
    page = file.indexOf(PAGE_START, page + 1);
    if (page !== -1 && page < at) return undefined;
  }
  return totalMs / 1000;
}

function codecAt(file: Buffer, at: number): Codec | undefined {
  const name = file.toString("latin1", at, at + 8);
  if (name === "OpusHead") {
    return { headerPackets: 2, packetMs: (at, length) => (length > 0 ? opusPacketMs(file, at) : MAX_OPUS_PACKET_MS) };
  }
  if (!name.startsWith("\x01vorbis")) return undefined;

  // A Vorbis packet yields half of a long block at most.
  const longBlock = 1 << (file.readUInt8(at + 28) >> 4);
  const mostMs = (1000 * longBlock) / 2 / file.readUInt32LE(at + 12);
  return { headerPackets: 3, packetMs: () => mostMs };
}
