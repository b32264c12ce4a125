import { sign } from "node:crypto";
import { NatterError } from "natter/plugin-sdk";
import { z } from "zod";
import type { Keys } from "./options.js";

const TOKEN_URL = "https://oauth2.googleapis.com/token";
const LIFETIME_SECONDS = 600;

const answer = z.object({ access_token: z.string().optional(), error_description: z.string().optional() });
const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");

/** Trades the service account's key for an access token. The adapter keeps its own to itself. */
export async function fetchToken({ client_email, private_key }: Keys["credentials"], signal: AbortSignal) {
  const iat = Math.floor(Date.now() / 1000);
  const scope = "https://www.googleapis.com/auth/chat.bot";
  const claims = { iss: client_email, scope, aud: TOKEN_URL, iat, exp: iat + LIFETIME_SECONDS };
  const unsigned = `${encode({ alg: "RS256", typ: "JWT" })}.${encode(claims)}`;
  const assertion = `${unsigned}.${sign("sha256", Buffer.from(unsigned), private_key).toString("base64url")}`;

  const body = new URLSearchParams({ grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion });
  const response = await fetch(TOKEN_URL, { method: "POST", body, signal });
  const { access_token, error_description } = answer.parse(await response.json());
  if (access_token) return access_token;
  throw new NatterError(`Google does not accept the key in credentials (${error_description}).`, {
    code: "bad_token",
    retryable: response.status >= 500,
  });
}
