import { computeScopeUnion, extractWWWAuthenticateParams, type FetchLike } from "@modelcontextprotocol/client";
import { messageOf, NatterError, rootCause } from "../../../base/errors.js";
import { fetchWithoutTimeout } from "../../../base/fetch-without-timeout.js";
import { clipLine, printable } from "../../../base/text.js";
import { saveLogin } from "../../../state/mcp/logins.js";
import type { ServerSettings } from "../config.js";
import { Connection } from "../connection.js";
import { readGrant, type Vault } from "./authorized-fetch.js";
import { type Browser, obtainGrant } from "./grant.js";

const MAX_REASON_LENGTH = 400;

/** Gets new tokens and stores them. The browser is left out for a client that logs in with its own credentials. */
export async function logIn(
  server: string,
  settings: ServerSettings & { url: string },
  { browser, signal, ...vault }: Required<Vault> & { browser?: Browser; signal: AbortSignal },
): Promise<void> {
  const { url, oauth = {} } = settings;
  const { resourceMetadataUrl, scope: named } = await challengeOf(server, settings, signal);
  const earlier = await readGrant({ server, url, ...vault });
  const scope = earlier?.wantedScope
    ? computeScopeUnion(oauth.scope ?? named, earlier.grant.tokens.scope ?? earlier.grant.scope, earlier.wantedScope)
    : (oauth.scope ?? computeScopeUnion(named, earlier?.grant.scope));

  const grant = await obtainGrant(oauth, { serverUrl: url, resourceMetadataUrl, scope }, { browser }).catch((error) => {
    if (error instanceof NatterError) throw error;
    const reason = clipLine(printable(vault.secrets.mask(messageOf(rootCause(error)))), MAX_REASON_LENGTH);
    const advice = /registration/i.test(reason)
      ? ` Register a client, and set mcp.servers.${server}.oauth.clientId.`
      : "";
    throw new NatterError(`Cannot log in to ${server} (${reason}).${advice}`, { code: "mcp_login_failed" });
  });
  await saveLogin(vault.store, { server, url }, JSON.stringify(grant));
}

/** What the server says to a client with no token: where to log in, and for what. Some say it only when a tool is called. */
async function challengeOf(server: string, settings: ServerSettings, signal: AbortSignal) {
  let challenge: ReturnType<typeof extractWWWAuthenticateParams> | undefined;
  const fetch: FetchLike = async (url, init) => {
    const response = await fetchWithoutTimeout(url, init);
    if (response.status === 401) challenge ??= extractWWWAuthenticateParams(response);
    return response;
  };
  await Connection.listOnce(server, settings, { env: {}, signal, fetch }).catch((error) => {
    if (!challenge) throw error;
  });
  return challenge ?? {};
}
