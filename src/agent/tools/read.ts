import type { Dirent } from "node:fs";
import { z } from "zod";
import { decoderFor, garbledNote, withoutNuls } from "../../base/decoding.js";
import { messageOf } from "../../base/errors.js";
import { defineTool, type ToolContext, WithImages } from "../../core/tool/tool.js";
import { kindOf, MAX_BYTES } from "../attachments/contents.js";
import { filesInHand, withBytes } from "../attachments/spool.js";
import { bytesOf, entriesIn, type OpenFile, withFile } from "../space/open-file.js";
import { filePath } from "../space/space.js";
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
  /** What a workbook holds beyond these lines. */
  outline?: string;
}

export const read = defineTool({
  name: "read",
  description: "Read a text, PDF, Office or image file, or list a folder. Paths are relative to your own folder.",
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
    const { space, storeImage } = context;
    const span = { offset, column, limit };
    const entries = entriesIn(space, path);
    if (entries) return partOf(listFolder(entries, span), span, context);

    return withFile(space, path, async (file) => {
      const kind = kindOf({ ref: path, name: path });
      if (kind === "image") {
        if (file.sizeBytes > MAX_BYTES) throw new Error(`${path} is too large to look at.`);
        return new WithImages(`The image ${path}.`, [await storeImage(await bytesOf(file))]);
      }
      const isDocument = kind === "pdf" || kind === "office";
      const lines = isDocument
        ? documentLines(kind, path, file, span, context)
        : takeLines(textOf(file, context), span, context);
      return partOf(await lines, span, context);
    });
  },
});

function listFolder(entries: Dirent[], { offset, limit }: Span): Lines {
  const names = entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name));
  if (names.length === 0) return { text: "(empty folder)", hasMore: false };

  const rest = names.sort().slice(offset - 1);
  const hasMore = rest.length > limit;
  return { text: rest.slice(0, limit).join("\n") + (hasMore ? "\n" : ""), hasMore };
}

/** Streams a text file, so that its size does not matter. */
async function* textOf({ handle }: OpenFile, { signal }: ToolContext): AsyncGenerator<string> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  for await (const bytes of handle.createReadStream({ autoClose: false, start: 0 })) {
    signal.throwIfAborted();
    decoder ??= decoderFor(bytes);
    const chunk = withoutNuls(decoder.decode(bytes, { stream: true }));
    if (chunk === undefined) throw new Error("That is not a UTF-8 text file.");
    yield chunk;
  }
  yield decoder?.decode() ?? "";
}

/** A document's lines are those of its text, as an attachment shows it. */
async function documentLines(
  format: "pdf" | "office",
  path: string,
  { handle, sizeBytes }: OpenFile,
  span: Span,
  context: ToolContext,
): Promise<Lines> {
  if (sizeBytes > MAX_BYTES) throw new Error(`${path} is too large to read.`);
  const { readDocument } = await import("../attachments/documents.js");
  const window = { fromLine: span.offset, maxChars: span.column + context.maxResultChars, signal: context.signal };
  const file = { attachment: { ref: path, name: path }, file: handle, sizeBytes };

  const read = () => withBytes(file, window, ({ buffer }) => readDocument(format, buffer, window));
  const { text, outline } = await filesInHand
    .run(context.person, context.signal, read)
    .catch((error: unknown) => Promise.reject(new Error(`Cannot read ${path}: ${messageOf(error)}`)));
  return { ...(await takeLines([text], { ...span, offset: 1 }, context)), outline };
}

/** The lines asked for, or enough of them to fill a result. */
async function takeLines(
  chunks: AsyncIterable<string> | string[],
  { offset, column, limit }: Span,
  { maxResultChars }: ToolContext,
): Promise<Lines> {
  let text = "";
  let line = 1;
  let toSkip = column - 1;

  for await (const chunk of chunks) {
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
  return { text, hasMore: false };
}

/** What fits in one result. It ends where a line does, unless the first one alone is too long. */
function partOf({ text, hasMore, outline }: Lines, span: Span, context: ToolContext): string {
  const { offset, column } = span;
  if (text === "") return offset > 1 || column > 1 ? `(the file ends before ${describeStart(span)})` : "(empty file)";

  const note = garbledNote(text);
  const whole = outline ? ` ${outline}` : "";
  const kept = takeWithin(text, roomAfter(note.length + whole.length + TRAILER_CHARS, context));
  if (kept === text && !hasMore) return note + text;

  const lines = kept.slice(0, kept.lastIndexOf("\n") + 1);
  if (lines) return `${note}${lines}[More follows: use offset ${offset + lines.split("\n").length - 1}.${whole}]`;
  return `${note}${kept}\n[More follows: use offset ${offset} and column ${column + kept.length}.]`;
}

const describeStart = ({ offset, column }: Span) =>
  column > 1 ? `column ${column} of line ${offset}` : `line ${offset}`;
