// Cross-app access: a company's identity provider trades an ID token for a grant, which the MCP server's own
// authorization server takes in place of a person's approval.

import { readFile } from "node:fs/promises";
import { type FetchLike, requestJwtAuthorizationGrant } from "@modelcontextprotocol/client";
import { messageOf, rootCause } from "../../../base/errors.js";
import type { OAuthSettings } from "../config.js";

export async function crossAppTokenRequest(
  { tokenUrl, idTokenFile, ...client }: NonNullable<OAuthSettings["identityProvider"]>,
  { audience, resource, scope }: { audience?: string; resource?: string; scope?: string },
  fetchFn: FetchLike,
): Promise<URLSearchParams> {
  if (!audience || !resource) throw new Error("the server has no resource metadata, which cross-app access needs");
  const idToken = (await readFile(idTokenFile, "utf8")).trim();
  if (!idToken) throw new Error(`${idTokenFile} holds no ID token`);

  const exchange = { ...client, tokenEndpoint: tokenUrl, idToken, audience, resource, scope, fetchFn };
  const { jwtAuthGrant: assertion } = await requestJwtAuthorizationGrant(exchange).catch((error) => {
    const reason = messageOf(rootCause(error)).replaceAll(idToken, "[secret]");
    throw new Error(`the identity provider gave no grant for the ID token in ${idTokenFile}: ${reason}`);
  });
  const grant_type = "urn:ietf:params:oauth:grant-type:jwt-bearer";
  return new URLSearchParams({ grant_type, assertion, ...(scope && { scope }) });
}
