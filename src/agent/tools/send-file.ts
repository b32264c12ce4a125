import { sep } from "node:path";
import { z } from "zod";
import { defineTool } from "../../core/tool/tool.js";
import { withFile } from "../space/open-file.js";
import { filePath } from "../space/space.js";

export const sendFile = defineTool({
  name: "send_file",
  description: "Send a file from your folder to this chat. A link to it does not.",
  emoji: "📎",
  // A file reaches the outbox only with the call's result, so a call that was cut short has sent nothing.
  repeatable: true,
  input: z.object({ path: filePath, caption: z.string().optional() }),
  summarize: ({ path }) => path,

  run({ path, caption }, { space, attach }) {
    // A private space can also read the workspace's shared files, which are not its to give away.
    if (!(space.resolveForReading(path) + sep).startsWith(space.resolveForReading(".") + sep))
      throw new Error(`${path} is outside the files of this conversation.`);

    return withFile(space, path, async ({ handle, sizeBytes }) => {
      const bytes = handle.createReadStream({ autoClose: false, start: 0, end: Math.max(0, sizeBytes - 1) });
      return (await attach({ name: path, bytes, caption })) ? `Sent ${path}.` : "Not sent.";
    });
  },
});
