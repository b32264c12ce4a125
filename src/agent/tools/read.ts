import { createReadStream } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { z } from "zod";
import { decoderFor, garbledNote } from "../../base/decoding.js";
import { defineTool, type ToolContext, WithImages } from "../../core/tool/tool.js";
import { kindOf, MAX_BYTES } from "../attachments/contents.js";
import { filePath, withoutHostPath } from "../space/space.js";
import { roomAfter, takeWithin } from "./result-room.js";

// Room for the line that says how to go on.
const TRAILER_CHARS = 100;

interface Span {
  offset: number;
  /** Where in the first line to begin, from 1. */
  column: number;
  limit: number;
}

interface Lines {
  text: string;
  hasMore: boolean;
}

export const read = defineTool({
  name: "read",
  description: "Read a text file or an image, or list a folder. Paths are relative to your own folder.",
  emoji: "📖",
  repeatable: true,
  input: z.object({
    path: filePath,
    offset: z.int().min(1).optional().describe("First line, from 1"),
    limit: z.int().min(1).optional().describe("Most lines"),
    column: z.int().min(1).optional(),
  }),
  summarize: ({ path, offset }) => (offset ? `${path} from line ${offset}` : path),

  async run({ path, offset = 1, column = 1, limit = Number.POSITIVE_INFINITY }, context) {
    const { space, signal, storeImage } = context;
    const span = { offset, column, limit };
    const real = space.resolveForReading(path);
    try {
      const info = await stat(real);
      if (info.isDirectory()) return partOf(await listFolder(real, span), span, context);
      if (!info.isFile()) throw new Error(`${path} is not an ordinary file.`);
      if (kindOf({ ref: path, name: path }) === "image") {
        if (info.size > MAX_BYTES) throw new Error(`${path} is too large to look at.`);
        return new WithImages(`The image ${path}.`, [await storeImage(await readFile(real, { signal }))]);
      }
      return partOf(await readLines(real, span, context), span, context);
    } catch (error) {
      throw withoutHostPath(error, "read", path);
    }
  },
});

async function listFolder(folder: string, { offset, limit }: Span): Promise<Lines> {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name));
  if (names.length === 0) return { text: "(empty folder)", hasMore: false };

  const rest = names.sort().slice(offset - 1);
  const hasMore = rest.length > limit;
  return { text: rest.slice(0, limit).join("\n") + (hasMore ? "\n" : ""), hasMore };
}

/** The lines asked for, or enough of them to fill a result. It streams the file, so that its size does not matter. */
async function readLines(
  file: string,
  { offset, column, limit }: Span,
  { maxResultChars, signal }: ToolContext,
): Promise<Lines> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  let text = "";
  let line = 1;
  let toSkip = column - 1;

  for await (const bytes of createReadStream(file, { signal })) {
    decoder ??= decoderFor(bytes);
    const chunk = decoder.decode(bytes, { stream: true });
    if (chunk.includes("\0")) throw new Error("That is not a UTF-8 text file.");

    for (const part of chunk === "" ? [] : chunk.split(/(?<=\n)/)) {
      if (line - offset >= limit || text.length > maxResultChars) return { text, hasMore: true };
      const endsLine = part.endsWith("\n");
      if (line >= offset) {
        // A line's end is never skipped, as the next offset is counted by them.
        text += part.slice(toSkip) || (endsLine ? "\n" : "");
        toSkip = endsLine ? 0 : Math.max(0, toSkip - part.length);
      }
      if (endsLine) line += 1;
    }
  }
  return { text: text + (decoder?.decode() ?? ""), hasMore: false };
}

/** What fits in one result. It ends where a line does, unless the first one alone is too long. */
function partOf({ text, hasMore }: Lines, span: Span, context: ToolContext): string {
  const { offset, column } = span;
  if (text === "") return offset > 1 || column > 1 ? `(the file ends before ${describeStart(span)})` : "(empty file)";

  const note = garbledNote(text);
  const kept = takeWithin(text, roomAfter(note.length + TRAILER_CHARS, context));
  if (kept === text && !hasMore) return note + text;

  const lines = kept.slice(0, kept.lastIndexOf("\n") + 1);
  if (lines) return `${note}${lines}[More follows: use offset ${offset + lines.split("\n").length - 1}.]`;
  return `${note}${kept}\n[More follows: use offset ${offset} and column ${column + kept.length}.]`;
}

const describeStart = ({ offset, column }: Span) =>
  column > 1 ? `column ${column} of line ${offset}` : `line ${offset}`;
