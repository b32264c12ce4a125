import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { codeOf, messageOf, NatterError } from "../base/errors.js";
import { printable } from "../base/text.js";
import { MAX_FRAME_BYTES } from "../server/api/limits.js";
import type { Params } from "../server/api/protocol.js";
import { operating } from "./admin.js";
import type { CommonFlags } from "./context.js";

/** More than any platform takes from a bot, and little enough to hold in memory. */
const MAX_FILE_BYTES = 100 << 20;

type SendFlags = CommonFlags &
  Omit<Params<"message.send">, "files" | "trusted"> & { file?: string[]; untrusted?: boolean };

export async function send(flags: SendFlags): Promise<void> {
  const { to, account, thread, idempotencyKey, message, untrusted, file: paths = [] } = flags;
  const files = await Promise.all(paths.map(encodeFile));
  // Whoever can run this can also run `natter agent`, with an owner's rights.
  const post = { to, account, thread, idempotencyKey, message, files, trusted: !untrusted };

  // What the gateway's socket cannot carry goes straight to the store, where a running bot finds it.
  const fitsSocket = Buffer.byteLength(JSON.stringify(post)) < MAX_FRAME_BYTES - 1024;
  const via = fitsSocket ? operating : (await import("./offline.js")).operateOffline;
  const { isNew } = await via(flags, (call) => call("message.send", post));
  console.log(printable(isNew ? `Stored for ${to}.` : `Already stored for ${to}, under this key.`));
}

async function encodeFile(path: string): Promise<{ name: string; data: string }> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES >> 20} MB`);
    return { name: basename(path), data: await readFile(path, "base64") };
  } catch (cause) {
    throw new NatterError(`Cannot send ${path} (${codeOf(cause) ?? messageOf(cause)}).`, { code: "bad_flag", cause });
  }
}
