import { PROGRAM } from "../../chat/hook-config.js";
import { sendPost } from "../../chat/outside/send.js";
import type { Handlers } from "../api/dispatch.js";

export const SEND: Handlers<"message.send"> = {
  async "message.send"({ parts }, { message: text, files: encoded, ...order }) {
    const files = encoded.map(({ name, data }) => ({ name, bytes: Buffer.from(data, "base64") }));
    return { isNew: await sendPost(parts, { ...order, caller: PROGRAM, text, files }) };
  },
};
