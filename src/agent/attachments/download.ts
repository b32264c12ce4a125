import type { FileHandle } from "node:fs/promises";
import { NatterError } from "../../base/errors.js";
import type { Channel } from "../../core/channel/channel.js";
import type { Attachment } from "../../core/channel/messages.js";
import { MAX_BYTES } from "./contents.js";
import { withRetries } from "./retries.js";

/**
 * Streams an attachment into a file that is open for appending, and resolves with its size.
 * Resolves with `undefined` as soon as it turns out to be over the limit, whatever size was claimed for it.
 */
export function download(
  channel: Channel | undefined,
  attachment: Attachment,
  into: FileHandle,
  signal: AbortSignal,
): Promise<number | undefined> {
  return withRetries(signal, async () => {
    // An earlier try may have broken off halfway.
    await into.truncate();
    const response = await channel?.download?.(attachment, signal);
    if (response?.ok) return appendBody(response, into);

    await response?.body?.cancel();
    const retryable = response !== undefined && (response.status === 429 || response.status >= 500);
    throw new NatterError(`the platform answered ${response?.status ?? "nothing"}`, { code: "not_fetched", retryable });
  });
}

async function appendBody({ body }: Response, file: FileHandle): Promise<number | undefined> {
  let sizeBytes = 0;
  for await (const chunk of body ?? []) {
    sizeBytes += chunk.length;
    if (sizeBytes > MAX_BYTES) return undefined;
    await file.appendFile(chunk);
  }
  return sizeBytes;
}
