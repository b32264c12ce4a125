import { isUtf8 } from "node:buffer";
import type { ContentBlock, SessionUpdate } from "@agentclientprotocol/sdk";
import { messageOf } from "../../base/errors.js";
import type { ChatMessage, GatewayClient } from "../../server/api/client.js";
import { fetchFile } from "../../server/api/files.js";

type SentFile = NonNullable<ChatMessage["files"]>[number];

/** Fetches a message's files, as pictures, audio and embedded resources. One that cannot be fetched becomes a sentence. */
export async function fileUpdates(
  gateway: GatewayClient,
  chat: string,
  { seq, files = [] }: ChatMessage,
): Promise<SessionUpdate[]> {
  const updates: SessionUpdate[] = [];
  for (const [index, file] of files.entries()) {
    const content = await fetchFile(gateway, { chat, seq, index }).then(
      async (blob) => blockOf(file, Buffer.from(await blob.arrayBuffer()), `natter://${chat}/${seq}/${index}`),
      (error): ContentBlock => ({ type: "text", text: `\n\n${messageOf(error)}\n\n` }),
    );
    updates.push({ sessionUpdate: "agent_message_chunk", content });
  }
  return updates;
}

function blockOf({ name, kind, mediaType: mimeType }: SentFile, bytes: Buffer, folder: string): ContentBlock {
  const uri = `${folder}/${encodeURIComponent(name)}`;
  if (kind === "image") return { type: "image", uri, mimeType, data: bytes.toString("base64") };
  if (kind === "voice") return { type: "audio", mimeType, data: bytes.toString("base64") };
  const isText = /^text\/|^application\/(json|xml)$/.test(mimeType) && isUtf8(bytes);
  return {
    type: "resource",
    resource: { uri, mimeType, ...(isText ? { text: bytes.toString() } : { blob: bytes.toString("base64") }) },
  };
}
