import type { Channel } from "../channel/channel.js";
import type { Attachment } from "../channel/messages.js";
import { NatterError } from "../errors.js";
import { readLimited } from "../runtime/read-limited.js";
import { backoffMs, pause } from "../runtime/time.js";
import { MAX_BYTES } from "./contents.js";

const MAX_ATTEMPTS = 3;
const BACKOFF = { firstMs: 500, maxMs: 2000 };

/** Resolves with `undefined` as soon as the file turns out to be over the limit, whatever size was claimed for it. */
export async function download(
  channel: Channel | undefined,
  attachment: Attachment,
  signal: AbortSignal,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  for (let attempts = 1; ; attempts += 1) {
    try {
      const response = await channel?.download?.(attachment, signal);
      if (response?.ok) return await readLimited(response, MAX_BYTES);
      await response?.body?.cancel();
      const retryable = response !== undefined && (response.status === 429 || response.status >= 500);
      throw new NatterError(`the platform answered ${response?.status ?? "nothing"}`, {
        code: "not_fetched",
        retryable,
      });
    } catch (error) {
      const isFinal = error instanceof NatterError && !error.retryable;
      if (isFinal || attempts === MAX_ATTEMPTS || signal.aborted) throw error;
      await pause(backoffMs(attempts, BACKOFF), signal);
    }
  }
}
