import { randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { KeyedSemaphore, Semaphore } from "../../base/semaphore.js";
import type { Attachment } from "../../core/channel/messages.js";
import { bytesToRead, kindOf, MAX_BYTES } from "./contents.js";

// Attachments wait on disk until there is memory to read them in. Every turn of the process shares these bounds.
// Each has room for some files of the largest size and 8 MB more, so a photo does not wait behind a crowd of those.

const MB = 1 << 20;
const disk = new Semaphore(6 * MAX_BYTES + 8 * MB);
const memory = new Semaphore(2 * MAX_BYTES + 8 * MB);
// A recording stays in memory until the transcriber has answered, which must not hold up other files.
const memoryForAudio = new Semaphore(MAX_BYTES + 8 * MB);

/**
 * Each person has one file or page in hand at a time, however many sessions they write in. Take this before any shared
 * bound, so that a person whose files never end leaves the others disk, memory and threads.
 */
export const filesInHand = new KeyedSemaphore();

/**
 * Runs the work with an empty file to download into, once the bound on downloads leaves room.
 * The file has no name, so no backup takes it and no crash leaves it behind.
 */
export function withSpoolFile<T>(
  stateDir: string,
  { sizeBytes }: Attachment,
  signal: AbortSignal,
  work: (file: FileHandle) => Promise<T>,
): Promise<T> {
  // Even a tiny file takes a connection.
  const weight = Math.min(MAX_BYTES, Math.max(MB, sizeBytes || MAX_BYTES));
  return disk.run(weight, signal, async () => {
    const path = join(stateDir, `.${randomUUID()}.tmp`);
    await mkdir(stateDir, { recursive: true, mode: 0o700 });
    const file = await open(path, "ax+", 0o600);
    try {
      await rm(path);
      return await work(file);
    } finally {
      await file.close();
    }
  });
}

export interface Downloaded {
  attachment: Attachment;
  file: FileHandle;
  sizeBytes: number;
}

/** Reads as much of a file as `maxChars` calls for, once there is memory for it. The work may transfer the buffer. */
export function withBytes<T>(
  { attachment, file, sizeBytes }: Downloaded,
  { maxChars, signal }: { maxChars: number; signal: AbortSignal },
  work: (bytes: Uint8Array<ArrayBuffer>) => Promise<T>,
): Promise<T> {
  const length = Math.min(sizeBytes, bytesToRead(attachment, maxChars));
  return (kindOf(attachment) === "audio" ? memoryForAudio : memory).run(length, signal, async () => {
    const bytes = new Uint8Array(length);
    await file.read(bytes, 0, length, 0);
    return work(bytes);
  });
}
