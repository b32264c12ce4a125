import { setImmediate } from "node:timers/promises";
import { Zip, ZipDeflate } from "fflate";
import { NatterError } from "./errors.js";

export interface ZipEntry {
  /** With `/` between folders. */
  path: string;
  content: Uint8Array | string;
}

// More would need Zip64, which the library does not write.
const MAX_ENTRIES = 0xfffe;
const MAX_BYTES = 0xfffffffe;
/** Compressing blocks the process, so other work gets a turn after this much. */
const SLICE_BYTES = 128 << 10;

/** Writes a zip archive, and holds one entry in memory at a time. Every entry is dated `at`. */
export async function* zip(entries: AsyncIterable<ZipEntry>, at: Date): AsyncGenerator<Buffer, void> {
  const unread: Uint8Array[] = [];
  let [count, written] = [0, 0];
  const archive = new Zip((error, bytes) => {
    if (error) throw error;
    unread.push(bytes);
    written += bytes.length;
  });

  for await (const { path, content } of entries) {
    const file = Object.assign(new ZipDeflate(path), { mtime: at });
    archive.add(file);
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
      file.push(bytes.subarray(start, start + SLICE_BYTES));
      await setImmediate();
    }
    file.push(new Uint8Array(), true);
    if (++count > MAX_ENTRIES || written > MAX_BYTES) {
      throw new NatterError(`A zip archive holds at most ${MAX_ENTRIES} files and 4 GB.`, { code: "too_large" });
    }
    yield Buffer.concat(unread.splice(0));
  }
  archive.end();
  yield Buffer.concat(unread);
}
