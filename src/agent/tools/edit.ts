import { z } from "zod";
import { withLf } from "../../base/lines.js";
import { occurrencesOf } from "../../base/occurrences.js";
import { defineTool } from "../../core/tool/tool.js";
import { filePath } from "../space/space.js";
import { changeFile } from "./change-file.js";
import { readExactly, withLineEndsOf } from "./file-text.js";

export const editTool = (maxSpaceBytes: number) =>
  defineTool({
    name: "edit",
    description: "Replace oldText, which must occur exactly once in the file.",
    emoji: "📝",
    input: z.object({ path: filePath, oldText: z.string(), newText: z.string() }),
    summarize: ({ path }) => path,
    describeRaw: ({ path }) => path,

    async run({ path, oldText, newText }, { space, signal }) {
      await changeFile({
        space,
        path,
        signal,
        maxSpaceBytes,
        async content(real, old) {
          if (!old) throw new Error(`There is no ${path}. Use write to create it.`);
          return replaceOnce(await readExactly(path, real, old), oldText, newText);
        },
      });
      return `Edited ${path}.`;
    },
  });

const withoutBom = (text: string) => text.replace(/^\uFEFF/, "");

/** CRLF and LF match each other. New lines end as most of the file's do, and all else stays byte for byte. */
function replaceOnce(text: string, oldText: string, newText: string): string {
  const [plain, sought] = [withLf(text), withLf(withoutBom(oldText))];
  if (sought === "") throw new Error("oldText is empty. Give the text to replace.");

  const [start, another] = occurrencesOf(sought, plain, 2);
  if (start === undefined) throw new Error("oldText is not in the file. Read it again, and copy the text exactly.");
  if (another !== undefined) throw new Error("oldText occurs more than once. Include more around it.");

  const replacement = withLineEndsOf(text, withoutBom(newText));
  return text.slice(0, positionIn(text, start)) + replacement + text.slice(positionIn(text, start + sought.length));
}

/** Maps a position in `withLf(text)` back to `text`. */
function positionIn(text: string, plainPosition: number): number {
  let position = plainPosition;
  for (let at = text.indexOf("\r\n"); at >= 0 && at < position; at = text.indexOf("\r\n", at + 2)) position += 1;
  return position;
}
