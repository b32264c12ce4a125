import { normalize } from "node:path/posix";
import { z } from "zod";
import { garbledMessage } from "../../base/decoding.js";
import { defineTool } from "../../core/tool/tool.js";
import { isNote } from "../space/note-files.js";
import { filePath, mountAt } from "../space/space.js";
import { read } from "../tools/read.js";

const MAX_NAMED_NOTES = 5;

const fromOne = z.int().min(1).optional();

export const memorySearch = defineTool({
  name: "memory_search",
  description: "Search your notes (MEMORY.md, memory/) by keywords, in the language they were written in.",
  emoji: "🧠",
  repeatable: true,
  input: z.object({ query: z.string().min(1), limit: z.int().min(1).max(20).optional() }),
  summarize: ({ query }) => query,

  async run({ query, limit }, { memory }) {
    const { hits, searched, skipped, unread, garbled } = await memory.search(query, { limit });
    const nothing =
      searched === 0 && !memory.hasKnowledge ? "There are no notes yet." : "Nothing found. Try other words.";
    const found = hits.map(({ path, line, text }) => `${path}:${line}\n${text}`).join("\n\n") || nothing;
    return [
      found,
      skipped > 0 && `[The ${skipped} oldest ${memory.hasKnowledge ? "files" : "notes"} were not searched.]`,
      unread > 0 && `[${unread} shared documents are still being indexed, and were not searched.]`,
      garbled.length > 0 && `[${garbledMessage(garbled.slice(0, MAX_NAMED_NOTES).join(", "))}]`,
    ]
      .filter(Boolean)
      .join("\n\n");
  },
});

export const memoryGet = defineTool({
  name: "memory_get",
  description: "Read a note, from line `offset`, for `limit` lines.",
  emoji: "🧠",
  repeatable: true,
  input: z.object({ path: filePath, offset: fromOne, limit: fromOne, column: fromOne }),
  summarize: (input) => read.summarize?.(input) ?? input.path,

  run({ path, offset, limit, column }, context) {
    if (!isNote(normalize(path)) && !mountAt(context.space, path))
      throw new Error(`${path} is not a note. Notes are MEMORY.md and memory/*.md.`);
    const { maxChars, defaultLines } = context.memory.limits;
    const maxResultChars = Math.min(maxChars, context.maxResultChars);
    return read.run({ path, offset, column, limit: limit ?? defaultLines }, { ...context, maxResultChars });
  },
});
