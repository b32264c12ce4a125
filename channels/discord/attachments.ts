import { type APIAttachment, type APIMessage, Routes } from "discord.js";
import { type Attachment, NatterError } from "natter/plugin-sdk";
import type { Api } from "./api.js";

const FILE_ORIGINS = ["https://cdn.discordapp.com", "https://media.discordapp.net"];
const EXPIRED = [403, 404];

/** A link expires, so the reference also names the message, from which a fresh one can be had. */
export function attachmentsOf(message: APIMessage): Attachment[] {
  return filesOf(message).map(({ id, url, filename, content_type, size }) => ({
    ref: [message.channel_id, message.id, id, url].join(" "),
    name: filename,
    mediaType: content_type?.split(";")[0],
    sizeBytes: size,
  }));
}

export async function download(api: Api, { ref }: Attachment, signal: AbortSignal): Promise<Response> {
  const [channelId = "", messageId = "", fileId, url = ""] = ref.split(" ");
  const response = await fetchFile(url, api.root, signal);
  if (!EXPIRED.includes(response.status)) return response;
  await response.body?.cancel();

  const message = await api.call<APIMessage>("GET", Routes.channelMessage(channelId, messageId), { signal });
  const file = filesOf(message).find(({ id }) => id === fileId);
  if (!file) throw new NatterError("The file is no longer on Discord.", { code: "not_fetched" });
  return fetchFile(file.url, api.root, signal);
}

function filesOf({ attachments, message_snapshots = [] }: APIMessage): APIAttachment[] {
  return [...attachments, ...message_snapshots.flatMap(({ message }) => message.attachments ?? [])];
}

/** The link is signed, so the token stays at home. A redirect could lead anywhere, and is not followed. */
function fetchFile(url: string, apiRoot: string, signal: AbortSignal): Promise<Response> {
  if (!URL.canParse(url) || ![...FILE_ORIGINS, new URL(apiRoot).origin].includes(new URL(url).origin)) {
    throw new NatterError("The file is not on one of Discord's hosts.", { code: "not_fetched" });
  }
  return fetch(url, { signal, redirect: "manual" });
}
