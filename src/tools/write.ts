import { z } from "zod";
import { changeFile } from "./change-file.js";
import { filePath } from "./space.js";
import { defineTool } from "./tool.js";

export const writeTool = (maxSpaceBytes: number) =>
  defineTool({
    name: "write",
    description: "Create or replace a text file. Makes missing folders.",
    emoji: "✍️",
    repeatable: true,
    input: z.object({ path: filePath, content: z.string() }),
    summarize: ({ path }) => path,
    describeRaw: ({ path }) => path,

    async run({ path, content }, { space, signal }) {
      await changeFile({ space, path, signal, maxSpaceBytes, content: () => content });
      return `Wrote ${Buffer.byteLength(content)} bytes to ${path}.`;
    },
  });
