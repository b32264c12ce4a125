import { normalize } from "node:path/posix";
import { z } from "zod";
import { read } from "../tools/read.js";
import { defineTool } from "../tools/tool.js";
import { isNote } from "./note-files.js";

export const memorySearch = defineTool({
  name: "memory_search",
  description: "Search your notes (MEMORY.md, memory/) by keywords, in the language they were written in.",
  emoji: "🧠",
  repeatable: true,
  input: z.object({ query: z.string().min(1), limit: z.int().min(1).max(20).optional() }),
  summarize: ({ query }) => query,

  async run({ query, limit }, { memory }) {
    const { hits, searched, skipped } = await memory.search(query, { limit });
    const nothing = searched === 0 ? "There are no notes yet." : "Nothing found. Try other words.";
    const found = hits.map(({ path, line, text }) => `${path}:${line}\n${text}`).join("\n\n") || nothing;
    return skipped > 0 ? `${found}\n\n[The ${skipped} oldest notes were not searched.]` : found;
  },
});

export const memoryGet = defineTool({
  name: "memory_get",
  description: "Read a note, from line `offset`, for `limit` lines.",
  emoji: "🧠",
  repeatable: true,
  input: z.object({ path: z.string().max(4096), offset: z.int().min(1).optional(), limit: z.int().min(1).optional() }),
  summarize: (input) => read.summarize?.(input) ?? input.path,

  run({ path, offset, limit }, context) {
    if (!isNote(normalize(path))) throw new Error(`${path} is not a note. Notes are MEMORY.md and memory/*.md.`);
    const { maxChars, defaultLines } = context.memory.limits;
    const maxResultChars = Math.min(maxChars, context.maxResultChars);
    return read.run({ path, offset, limit: limit ?? defaultLines }, { ...context, maxResultChars });
  },
});
