import { NatterError } from "../../base/errors.js";
import type { Parts } from "../../chat/services.js";
import { openCopy } from "../../state/files/copies.js";
import { loadUpload } from "../../state/files/uploads.js";
import { readChatMessage } from "../../state/outbox/chat-log.js";
import { FILE_CHUNK_BYTES } from "../api/limits.js";
import type { Checked, Result } from "../api/protocol.js";

/** A file is found through the caller's own chat, so nobody can name another person's. */
export async function readChatFile(
  { store, stateDir }: Pick<Parts, "store" | "stateDir">,
  conversationId: string,
  { seq, index, offset }: Checked<"chat.file">,
): Promise<Result<"chat.file">> {
  const found = await readChatMessage(store, conversationId, seq);
  const [sent, uploaded] = [found?.files?.[index], found?.attachments?.[index]];
  const file = sent ?? uploaded;
  if (!file) throw new NatterError("That message has no such file.", { code: "no_such_file" });
  const blob = await (sent ? openCopy(stateDir, sent) : openUpload(store, uploaded?.ref));
  if (!blob) throw new NatterError(`${file.name ?? "The file"} is no longer kept.`, { code: "file_gone" });

  const end = offset + FILE_CHUNK_BYTES;
  const data = Buffer.from(await blob.slice(offset, end).arrayBuffer()).toString("base64");
  return { data, next: end < blob.size ? end : undefined };
}

async function openUpload(store: Parts["store"], ref: string | undefined): Promise<Blob | undefined> {
  const bytes = ref && (await loadUpload(store, ref));
  return bytes ? new Blob([bytes]) : undefined;
}
