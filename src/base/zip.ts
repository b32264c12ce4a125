import { promisify } from "node:util";
import { crc32, deflateRaw } from "node:zlib";
import { NatterError } from "./errors.js";

export interface ZipEntry {
  /** With `/` between folders. */
  path: string;
  content: Uint8Array | string;
}

const MAX_ENTRIES = 0xfffe;
const MAX_OFFSET = 0xfffffffe;
const VERSION = 20;
const NAMES_ARE_UTF8 = 1 << 11;
const DEFLATE = 8;

const deflate = promisify(deflateRaw);

const u16 = (...values: number[]) => Buffer.from(values.flatMap((value) => [value & 0xff, (value >>> 8) & 0xff]));
const u32 = (...values: number[]) => u16(...values.flatMap((value) => [value & 0xffff, value >>> 16]));

/** Writes a zip archive, and holds one entry in memory at a time. Every entry is dated `at`, in UTC. */
export async function* zip(entries: AsyncIterable<ZipEntry>, at: Date): AsyncGenerator<Buffer, void> {
  const time = (at.getUTCHours() << 11) | (at.getUTCMinutes() << 5);
  const date = ((at.getUTCFullYear() - 1980) << 9) | ((at.getUTCMonth() + 1) << 5) | at.getUTCDate();
  const directory: Buffer[] = [];
  let offset = 0;

  for await (const { path, content } of entries) {
    const [name, packed] = [Buffer.from(path), await deflate(content)];
    const facts = Buffer.concat([
      u16(VERSION, NAMES_ARE_UTF8, DEFLATE, time, date),
      u32(crc32(content), packed.length, Buffer.byteLength(content)),
      u16(name.length, 0),
    ]);
    const entry = Buffer.concat([u32(0x04034b50), facts, name, packed]);
    directory.push(Buffer.concat([u32(0x02014b50), u16(VERSION), facts, u16(0, 0, 0), u32(0, offset), name]));
    offset += entry.length;
    if (directory.length > MAX_ENTRIES || offset > MAX_OFFSET) {
      throw new NatterError(`A zip archive holds at most ${MAX_ENTRIES} files and 4 GB.`, { code: "too_large" });
    }
    yield entry;
  }
  const listing = Buffer.concat(directory);
  const count = directory.length;
  yield Buffer.concat([listing, u32(0x06054b50), u16(0, 0, count, count), u32(listing.length, offset), u16(0)]);
}
