import { relative, resolve } from "node:path";
import { z } from "zod";
import { withLf } from "../../base/lines.js";
import { occurrencesOf } from "../../base/occurrences.js";
import type { Space } from "../../core/tool/context.js";
import { defineTool } from "../../core/tool/tool.js";
import { isNote } from "../space/note-files.js";
import { filePath } from "../space/space.js";
import { readText } from "../space/text-files.js";
import { USER_FILE } from "../space/workspace-files.js";
import { changeFile } from "./change-file.js";
import { readExactly, withLineEndsOf } from "./file-text.js";

export const writeTool = (maxSpaceBytes: number) =>
  defineTool({
    name: "write",
    description: "Create, replace or append to a text file. Makes missing folders.",
    emoji: "✍️",
    input: z.object({ path: filePath, content: z.string(), append: z.boolean().optional() }),
    summarize: ({ path }) => path,
    describeRaw: ({ path }) => path,

    async run({ path, content, append }, { space, signal }) {
      await changeFile({
        space,
        path,
        signal,
        maxSpaceBytes,
        async content(real, old) {
          if (old && append) return appended(await readExactly(path, real, old), content);
          if (old && append === undefined && losesNotes(space, path, content)) {
            throw new Error(
              `${path} holds notes that this would erase. Set append to true to add to them, or read them and set it to false.`,
            );
          }
          return content;
        },
      });
      return `${append ? "Added" : "Wrote"} ${Buffer.byteLength(content)} bytes to ${path}.`;
    },
  });

function appended(text: string, addition: string): string {
  const endsLine = text === "" || text.endsWith("\n");
  return text + withLineEndsOf(text, endsLine ? addition : `\n${addition}`);
}

/** A model is told to save to these files, and has often seen only a part of one, or does not know that it exists. */
function losesNotes(space: Space, path: string, content: string): boolean {
  const name = relative(space.root, resolve(space.root, path));
  if (!isNote(name) && name !== USER_FILE) return false;
  const notes = readText(space, path);
  return notes === undefined || (notes.trim() !== "" && occurrencesOf(notes.trim(), withLf(content), 1).length === 0);
}
