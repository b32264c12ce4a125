const FORMAT = { pcm: 1, float: 3, aLaw: 6, muLaw: 7, extensible: 0xfffe };
const MAX_CHUNKS = 100;

/** Uncompressed sound only. The whole file counts, as the size of its data is often left blank. */
export function wavSeconds(file: Buffer): number | undefined {
  let at = 12;
  for (let chunks = 0; file.toString("latin1", at, at + 4) !== "fmt "; chunks += 1) {
    if (chunks === MAX_CHUNKS) return undefined;
    const size = file.readUInt32LE(at + 4);
    at += 8 + size + (size % 2);
  }

  const fields = file.subarray(at + 8);
  const format = fields.readUInt16LE(fields.readUInt16LE(0) === FORMAT.extensible ? 24 : 0);
  const [channels, rate, bits] = [fields.readUInt16LE(2), fields.readUInt32LE(4), fields.readUInt16LE(14)];
  const isPlain = (format === FORMAT.pcm || format === FORMAT.float) && [8, 16, 24, 32, 64].includes(bits);
  const isCompanded = (format === FORMAT.aLaw || format === FORMAT.muLaw) && bits === 8;
  return isPlain || isCompanded ? file.length / ((rate * channels * bits) / 8) : undefined;
}
