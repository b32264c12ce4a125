// Browsers load this file.
import type { GatewayClient } from "./client.js";

export interface FileInChat {
  chat: string;
  /** Of the message. */
  seq: number;
  /** Among that message's `files`. */
  index: number;
}

/** A file that the bot sent, a chunk at a time. */
export async function* chunksOf(client: GatewayClient, file: FileInChat): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const { data, next }: { data: string; next?: number } = await client.call("chat.file", { ...file, offset });
    const text = atob(data);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i += 1) bytes[i] = text.charCodeAt(i);
    yield bytes;
    offset = next;
  }
}

export async function fetchFile(client: GatewayClient, file: FileInChat, type = ""): Promise<Blob> {
  const chunks = [];
  for await (const chunk of chunksOf(client, file)) chunks.push(chunk);
  return new Blob(chunks, { type });
}
