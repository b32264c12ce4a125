import type { types, webApi } from "@slack/bolt";
import { type Conversation, NatterError, type OutboundFile, type OutboundMessage, pause } from "natter/plugin-sdk";
import { refusalOf, sendingError } from "./errors.js";

const UPLOAD_TIMEOUT_MS = 10 * 60_000;
/** Before each look at whether the files have appeared. */
const SHARE_PAUSES_MS = [0, 250, 500, 1000, 2000, 4000];

/** Asks for an address for each file, posts the bytes there, and shares them all in one message. Only that last step shows. */
export async function upload(
  api: webApi.WebClient,
  { conversation, files = [], signal }: OutboundMessage,
  blocks: types.KnownBlock[] | undefined,
): Promise<void> {
  const uploaded: { id: string; title: string }[] = [];
  try {
    for (const file of files) uploaded.push({ id: await post(api, file, signal), title: file.name });
    // The SDK's types lack `channels`.
    await api.apiCall("files.completeUploadExternal", { files: uploaded, blocks, ...destinationOf(conversation) });
  } catch (error) {
    const failure = error instanceof NatterError ? error : sendingError(error);
    // An app can do without this scope, so the chat's other replies must not wait for it.
    throw refusalOf(error) === "missing_scope" ? new NatterError(failure.message, { code: failure.code }) : failure;
  }
  await untilShared(api, uploaded.at(-1)?.id ?? "", signal).catch(() => {});
}

/** Only `channels` takes a person's id in place of their direct chat's. */
function destinationOf({ id, threadId }: Conversation) {
  return { [/^[UW]/.test(id) ? "channels" : "channel_id"]: id, thread_ts: threadId };
}

/** The SDK's own upload would hold the whole file in memory. The address is signed, and needs no token. */
async function post(api: webApi.WebClient, { name, blob }: OutboundFile, signal: AbortSignal): Promise<string> {
  const { upload_url = "", file_id = "" } = await api.files.getUploadURLExternal({ filename: name, length: blob.size });
  signal.throwIfAborted();
  const response = await fetch(upload_url, {
    method: "POST",
    headers: { "content-type": "application/octet-stream" },
    body: blob,
    // To be able to follow one, fetch would keep all that it has sent.
    redirect: "error",
    signal: AbortSignal.timeout(UPLOAD_TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (response.ok) return file_id;
  const retryable = response.status >= 500 || [408, 429].includes(response.status);
  throw new NatterError(`Slack answered an upload with error ${response.status}.`, {
    code: retryable ? "unavailable" : "refused",
    retryable,
  });
}

/** Slack scans a file before it posts the message, and the next reply would overtake it. */
async function untilShared(api: webApi.WebClient, id: string, signal: AbortSignal): Promise<void> {
  for (const pauseMs of SHARE_PAUSES_MS) {
    await pause(pauseMs, signal);
    const { file } = await api.files.info({ file: id });
    if (Object.keys(file?.shares ?? {}).length > 0) return;
  }
}
