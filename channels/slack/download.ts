import type { webApi } from "@slack/bolt";
import { type Attachment, NatterError } from "natter/plugin-sdk";
import { readingError } from "./errors.js";
import { HOW_TO_ADD_SCOPES } from "./scopes.js";

export const CANVAS = "application/vnd.slack-docs";
const FILE_ORIGINS = ["https://files.slack.com", "https://files.slack-gov.com"];

export async function download(api: webApi.WebClient, { ref }: Attachment, signal: AbortSignal): Promise<Response> {
  const { file } = await api.files.info({ file: ref }).catch((error) => Promise.reject(readingError(error)));
  const url = file?.url_private_download ?? file?.url_private ?? "";

  // A file shared from another service has that service's address, which must not be shown the token.
  if (!URL.canParse(url) || ![...FILE_ORIGINS, new URL(api.slackApiUrl).origin].includes(new URL(url).origin))
    throw new NatterError("The file is not kept in Slack.", { code: "not_fetched" });

  // On a redirect to another origin, fetch leaves the token behind.
  const response = await fetch(url, { headers: { authorization: `Bearer ${api.token}` }, signal });
  if (file?.mimetype === CANVAS && response.ok && !response.redirected) {
    const { canvasText } = await import("./canvas.js");
    return new Response(canvasText(await response.text()));
  }
  const isPage = response.ok && response.headers.get("content-type")?.startsWith("text/html");
  if (!isPage || (file?.mimetype === "text/html" && !response.redirected)) return response;

  await response.body?.cancel();
  throw new NatterError(`Slack sent its sign-in page for a file, as it does without files:read. ${HOW_TO_ADD_SCOPES}`, {
    code: "missing_scope",
  });
}
