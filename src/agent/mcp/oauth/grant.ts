import { createPrivateKey } from "node:crypto";
import {
  type AuthOptions,
  auth,
  createPrivateKeyJwtAuth,
  discoverOAuthServerInfo,
  type FetchLike,
  IssuerMismatchError,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  refreshAuthorization,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { productInfo } from "../../../base/product-info.js";
import { SECOND_MS } from "../../../base/time.js";
import { needsBrowser, type OAuthSettings } from "../config.js";
import { crossAppTokenRequest } from "./cross-app.js";

const REQUEST_LIMIT_MS = 20 * SECOND_MS;

/** What a login leaves: the tokens, and all that is needed to renew them with the server that issued them. */
export interface Grant {
  tokens: StoredOAuthTokens;
  /** Only a client that Natter registered. One from the configuration is read from there. */
  client?: StoredOAuthClientInformation;
  discovery: OAuthDiscoveryState;
  resource?: string;
  /** What was asked for. */
  scope?: string;
}

type GrantRequest = Pick<AuthOptions, "serverUrl" | "resourceMetadataUrl" | "scope">;

/** The person who approves a login. */
export interface Browser {
  redirectUrl: string;
  state: string;
  /** Resolves with the parameters that the authorization server sent the browser back with. */
  visit(url: URL): Promise<URLSearchParams>;
}

/** The server's own headers are not sent, as the authorization server is another party. */
const fetchFn: FetchLike = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_LIMIT_MS) });

/** Runs the SDK's flow in memory, so that one that fails leaves the stored login as it was. */
export async function obtainGrant(
  settings: OAuthSettings,
  request: GrantRequest,
  { browser, discovery }: { browser?: Browser; discovery?: OAuthDiscoveryState },
): Promise<Grant> {
  const found: Partial<Grant> & { verifier?: string; answer?: URLSearchParams } = {
    discovery: discovery ?? (await discover(request)),
  };
  const keep = (more: typeof found) => void Object.assign(found, more);
  const { name, version } = productInfo();

  const provider: OAuthClientProvider = {
    sdkLogger: {},
    redirectUrl: browser?.redirectUrl,
    clientMetadata: {
      client_name: name,
      software_version: version,
      redirect_uris: browser ? [browser.redirectUrl] : [],
      grant_types: browser ? ["authorization_code", "refresh_token"] : ["client_credentials"],
      response_types: ["code"],
    },
    clientInformation: (context) => configuredClient(settings, context?.issuer) ?? found.client,
    saveClientInformation: (client) => keep({ client }),
    addClientAuthentication: signerOf(settings),
    discoveryState: () => found.discovery,
    saveDiscoveryState: (discovery) => keep({ discovery }),
    saveResourceUrl: (resource) => keep({ resource }),
    tokens: () => undefined,
    saveTokens: (tokens) => keep({ tokens }),
    state: () => browser?.state ?? "",
    codeVerifier: () => found.verifier ?? "",
    saveCodeVerifier: (verifier) => keep({ verifier }),
    redirectToAuthorization: async (url) => keep({ answer: await browser?.visit(url) }),
    prepareTokenRequest(scope) {
      if (browser) return undefined;
      const { authorizationServerMetadata: metadata, authorizationServerUrl } = found.discovery ?? {};
      const target = { audience: metadata?.issuer ?? authorizationServerUrl, resource: found.resource, scope };
      return settings.identityProvider
        ? crossAppTokenRequest(settings.identityProvider, target, fetchFn)
        : new URLSearchParams({ grant_type: "client_credentials", ...(scope && { scope }) });
    },
  };

  if ((await auth(provider, { ...request, fetchFn })) === "REDIRECT") {
    const { code, iss, error = "no code", error_description = error } = Object.fromEntries(found.answer ?? []);
    if (!code) throw new Error(`the authorization server answered: ${error_description}`);
    await auth(provider, { ...request, fetchFn, authorizationCode: code, iss });
  }
  const { tokens, client, resource } = found;
  if (!tokens || !found.discovery) throw new Error("the authorization server gave no token");
  return { tokens, client, discovery: found.discovery, resource, scope: request.scope };
}

/**
 * A server of protocol 2025-03-26 names no authorization server. Its metadata is at its root, and the issuer may have a
 * path below that. Any other issuer than the one that was asked is refused.
 */
async function discover({ serverUrl, resourceMetadataUrl }: GrantRequest): Promise<OAuthDiscoveryState> {
  const options = { resourceMetadataUrl, fetchFn };
  try {
    return await discoverOAuthServerInfo(serverUrl, options);
  } catch (error) {
    if (!(error instanceof IssuerMismatchError)) throw error;
    const found = await discoverOAuthServerInfo(serverUrl, { ...options, skipIssuerMetadataValidation: true });
    const issuer = URL.parse(found.authorizationServerMetadata?.issuer ?? "");
    if (found.resourceMetadata || issuer?.origin !== new URL(serverUrl).origin) throw error;
    return found;
  }
}

/** Resolves with `undefined` if only a new login can help. */
export async function renewGrant(settings: OAuthSettings, serverUrl: string, grant: Grant): Promise<Grant | undefined> {
  const { tokens, discovery, resource, scope } = grant;
  if (!needsBrowser(settings)) return obtainGrant(settings, { serverUrl, scope }, { discovery });

  const clientInformation = grant.client ?? configuredClient(settings, tokens.issuer);
  if (!tokens.refresh_token || !clientInformation) return undefined;
  const renewed = await refreshAuthorization(discovery.authorizationServerUrl, {
    metadata: discovery.authorizationServerMetadata,
    clientInformation,
    refreshToken: tokens.refresh_token,
    resource,
    addClientAuthentication: signerOf(settings),
    fetchFn,
  });
  return { ...grant, tokens: { scope: tokens.scope, ...renewed, issuer: tokens.issuer } };
}

function configuredClient({ clientId, clientSecret }: OAuthSettings, issuer: string | undefined) {
  return clientId === undefined ? undefined : { client_id: clientId, client_secret: clientSecret, issuer };
}

function signerOf({ clientId = "", privateKey }: OAuthSettings) {
  if (!privateKey) return undefined;
  const key = createPrivateKey(privateKey);
  return createPrivateKeyJwtAuth({
    issuer: clientId,
    subject: clientId,
    privateKey: key.export({ type: "pkcs8", format: "pem" }),
    alg: key.asymmetricKeyType === "rsa" ? "RS256" : "ES256",
  });
}
