import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
} from "@modelcontextprotocol/client";
import { messageOf, NatterError, rootCause } from "../../../base/errors.js";
import { fetchWithoutTimeout } from "../../../base/fetch-without-timeout.js";
import type { Secrets } from "../../../base/logging/secrets.js";
import { MINUTE_MS } from "../../../base/time.js";
import { type LoginTarget, readLogin, updateLogin } from "../../../state/mcp/logins.js";
import type { Store } from "../../../storage/backend.js";
import { acquireLease } from "../../../storage/lease.js";
import type { OAuthSettings } from "../config.js";
import { type Grant, renewGrant } from "./grant.js";

/** The errors after which asking again is no use. */
const FINAL = ["invalid_grant", "invalid_client", "unauthorized_client"];

/** Where logins are kept. A bot that has never started has no store, and so none. */
export interface Vault {
  store?: Store;
  secrets: Secrets;
}

interface Login extends LoginTarget, Vault {
  settings: OAuthSettings;
}

/**
 * A `fetch` that sends the stored token, and renews one that is refused. It reads the store for each request, so a
 * login, a logout or another process's renewal holds at once.
 */
export function authorizedFetch(login: Login): FetchLike {
  let renewing: Promise<void> | undefined;

  return async (url, init) => {
    const send = async () => {
      const held = await readGrant(login);
      const headers = new Headers(init?.headers);
      if (held) headers.set("authorization", `Bearer ${held.grant.tokens.access_token}`);
      return { held, response: await fetchWithoutTimeout(url, { ...init, headers }) };
    };

    let { held, response } = await send();
    if (response.status === 401 && held) {
      await response.body?.cancel();
      renewing ??= renew(login, held).finally(() => {
        renewing = undefined;
      });
      await renewing;
      ({ held, response } = await send());
    }

    const { error, scope, resourceMetadataUrl } = extractWWWAuthenticateParams(response);
    const lacksScope = response.status === 403 && error === "insufficient_scope";
    if (response.status !== 401 && !lacksScope) return response;
    await response.body?.cancel();
    if (lacksScope && held && scope) await noteWantedScope(login, held, scope);
    if (lacksScope) throw loginNeeded(login, `needs the permission ${scope ?? "for that"}`);
    if (held) throw loginNeeded(login, "no longer takes the login");
    throw loginNeeded(login, resourceMetadataUrl ? "needs a login" : "needs a login, or another key in its headers");
  };
}

function loginNeeded({ server }: LoginTarget, why: string): NatterError {
  return new NatterError(`The MCP server ${server} ${why}. The operator can run \`natter mcp login ${server}\`.`, {
    code: "mcp_login_needed",
  });
}

interface Held {
  store: Store;
  /** As it is stored. */
  text: string;
  grant: Grant;
  wantedScope?: string;
}

export async function readGrant({ store, secrets, ...target }: LoginTarget & Vault): Promise<Held | undefined> {
  const { grant: text, wantedScope } = store ? await readLogin(store, target) : {};
  if (!store || !text) return undefined;
  const grant: Grant = JSON.parse(text);
  const { access_token, refresh_token, id_token } = grant.tokens;
  secrets.rotate(`mcp:${target.server}`, access_token, refresh_token, id_token, grant.client?.client_secret);
  return { store, text, grant, wantedScope };
}

/** One process at a time, since a refresh token often works once, and a second use ends the login. */
async function renew(login: Login, refused: Held): Promise<void> {
  const { store, text, grant } = refused;
  const waiting = { signal: AbortSignal.timeout(MINUTE_MS), onWait() {} };
  const lease = await acquireLease(store, `mcp-login:${login.server}`, waiting);
  try {
    if ((await readGrant(login))?.text !== text) return;
    const renewed = await renewGrant(login.settings, login.url, grant).catch((error): Grant => {
      const isFinal = error instanceof OAuthError && FINAL.includes(error.code);
      if (isFinal) return { ...grant, tokens: { ...grant.tokens, refresh_token: undefined } };
      throw new Error(`its token could not be renewed: ${login.secrets.mask(messageOf(rootCause(error)))}`);
    });
    if (renewed) await updateLogin(store, login, text, { grant: JSON.stringify(renewed) });
  } finally {
    await lease.release();
  }
}

function noteWantedScope(login: Login, { store, text, wantedScope }: Held, scope: string): Promise<void> {
  return updateLogin(store, login, text, { wantedScope: computeScopeUnion(wantedScope, scope) ?? scope });
}
