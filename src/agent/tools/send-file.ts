import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { sep } from "node:path";
import { z } from "zod";
import { defineTool } from "../../core/tool/tool.js";
import { filePath, withoutHostPath } from "../space/space.js";

export const sendFile = defineTool({
  name: "send_file",
  description: "Send a file from your folder to this chat. A link to it does not.",
  emoji: "📎",
  // A file reaches the outbox only with the call's result, so a call that was cut short has sent nothing.
  repeatable: true,
  input: z.object({ path: filePath, caption: z.string().optional() }),
  summarize: ({ path }) => path,

  async run({ path, caption }, { space, attach }) {
    const real = space.resolveForReading(path);
    // A private space can also read the workspace's shared files, which are not its to give away.
    if (!(real + sep).startsWith(space.resolveForReading(".") + sep))
      throw new Error(`${path} is outside the files of this conversation.`);

    const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch((error) =>
      Promise.reject(withoutHostPath(error, "read", path)),
    );
    try {
      if (!(await file.stat()).isFile()) throw new Error(`${path} is not an ordinary file.`);
      const isSent = await attach({ name: path, bytes: file.createReadStream({ autoClose: false }), caption });
      return isSent ? `Sent ${path}.` : "Not sent.";
    } catch (error) {
      throw withoutHostPath(error, "read", path);
    } finally {
      await file.close();
    }
  },
});
