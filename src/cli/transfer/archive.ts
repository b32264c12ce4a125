import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline as connect } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { z } from "zod";
import { codeOf, messageOf, NatterError } from "../../base/errors.js";
import { linesOf } from "../../base/lines.js";
import { FORMAT_VERSION, requireKnownFormat } from "../../storage/format.js";

// A backup is gzipped JSON, one value a line: a header, the entries, and an end. Gzip's checksum covers all of it.

const header = z.object({ kind: z.literal("natter-backup"), format: z.int() });

const key = z.string();
const isPlainName = (name: string) => !["", ".", ".."].includes(name) && !name.includes("\0");
const location = { root: z.string(), path: z.string().refine((path) => path.split("/").every(isPlainName)) };

const entry = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("record"), key, fields: z.record(key, z.string()), expiresAtMs: z.int().optional() }),
  z.object({ kind: z.literal("log"), key, values: z.array(z.string()) }),
  z.object({ kind: z.literal("index"), key, members: z.array(z.tuple([z.string(), z.number()])) }),
  z.object({ kind: z.literal("folder"), ...location }),
  z.object({ kind: z.literal("link"), ...location, target: z.string() }),
  // A file's bytes come first, and its `file` entry closes it.
  z.object({ kind: z.literal("bytes"), ...location, base64: z.string() }),
  z.object({ kind: z.literal("file"), ...location, mode: z.int(), modifiedAtMs: z.number(), sha256: z.string() }),
]);

const END = '{"kind":"end"}';

export type Entry = z.output<typeof entry>;

export type FileEntry = Extract<Entry, { root: string }>;

/** The file gets its name only once it is whole and on disk. `entries` is told what it is called until then. */
export async function writeArchive(
  file: string,
  entries: (partial: string) => AsyncIterable<Entry>,
  format = FORMAT_VERSION,
): Promise<void> {
  if (existsSync(file)) throw new NatterError(`${file} already exists. Choose another name.`, { code: "file_exists" });
  const partial = `${file}.${randomUUID()}.partial`;

  async function* lines() {
    yield `${JSON.stringify({ kind: "natter-backup", format })}\n`;
    for await (const value of entries(partial)) yield `${JSON.stringify(value)}\n`;
    yield `${END}\n`;
  }

  try {
    await pipeline(lines, createGzip(), createWriteStream(partial, { mode: 0o600, flush: true }));
    await rename(partial, file);
  } catch (cause) {
    await rm(partial, { force: true });
    if (cause instanceof NatterError) throw cause;
    throw new NatterError(`Cannot make the backup ${file} (${messageOf(cause)}).`, { code: "backup_failed", cause });
  }
}

/** Damage may show only at the end, so read a backup through once before you act on any of it. */
export async function* readArchive(file: string, onFormat?: (format: number) => void): AsyncIterable<Entry> {
  let state: "header" | "entries" | "ended" = "header";
  try {
    const text = connect(createReadStream(file), createGunzip(), () => {}).setEncoding("utf8");
    for await (const line of linesOf(text)) {
      if (state === "ended") throw new Error("It goes on past its end.");
      if (state === "header") {
        const { format } = header.parse(JSON.parse(line));
        requireKnownFormat(format);
        onFormat?.(format);
      } else if (line !== END) yield entry.parse(JSON.parse(line));
      state = line === END ? "ended" : "entries";
    }
    if (state !== "ended") throw new Error("It has no end.");
  } catch (cause) {
    if (cause instanceof NatterError) throw cause;
    // A parser's own message would quote what people wrote.
    const message = codeOf(cause)?.startsWith("E")
      ? `Cannot read ${file} (${codeOf(cause)}).`
      : `${file} is damaged, cut short, or not a backup of Natter's.`;
    throw new NatterError(message, { code: "bad_backup", cause });
  }
}
