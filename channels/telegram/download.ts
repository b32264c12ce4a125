import { openAsBlob } from "node:fs";
import { access, constants } from "node:fs/promises";
import { isAbsolute, normalize, sep } from "node:path";
import type { Api } from "grammy/web";
import { type Attachment, NatterError } from "natter/plugin-sdk";
import { explained } from "./errors.js";
import { forGrammy } from "./signal.js";

export async function download(api: Api, apiRoot: string, { ref }: Attachment, signal: AbortSignal): Promise<Response> {
  const { file_path: path = "" } = await explained(api.getFile(ref, forGrammy(signal)));
  const response = await fetch(`${apiRoot}/file/bot${api.token}/${path}`, { signal });
  if (response.status !== 404 || !isInOwnFolder(path, api.token)) return response;

  // A self-hosted server serves no files unless a proxy does it. With --local it says where they are on its disk.
  await response.body?.cancel();
  try {
    // The server often runs as another user, and a blob would not say so until it is read.
    await access(normalize(path), constants.R_OK);
    return new Response(await openAsBlob(normalize(path)));
  } catch {
    // The cause is left out, as the path holds the token.
    throw new NatterError("The Bot API server keeps the file in a folder that Natter cannot read.", {
      code: "not_fetched",
    });
  }
}

/** The server names a bot's folder after its token, the colon aside. No other file on this machine is its to hand out. */
function isInOwnFolder(path: string, token: string): boolean {
  const [, secret] = token.split(":");
  return isAbsolute(path) && normalize(path).includes(`${secret}${sep}`);
}
