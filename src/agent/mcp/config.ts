import { createPrivateKey } from "node:crypto";
import { z } from "zod";
import { choice, credential, optional, seconds, section, text } from "../../core/config/values.js";
import { SERVER_NAME } from "./names.js";

const STDIO_ONLY = ["args", "env", "cwd"] as const;

// Not `httpUrl`, which drops a closing slash. Some servers need theirs.
const exactUrl = z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL." });

const privateKey = text.refine(isSigningKey, { error: "must be an RSA or P-256 private key in PEM form." });

function isSigningKey(pem: string): boolean {
  try {
    const { asymmetricKeyType, asymmetricKeyDetails } = createPrivateKey(pem);
    return asymmetricKeyType === "rsa" || asymmetricKeyDetails?.namedCurve === "prime256v1";
  } catch {
    return false;
  }
}

const identityProvider = z.strictObject({
  tokenUrl: exactUrl.describe("Its token endpoint"),
  clientId: text.describe("Natter's client there"),
  clientSecret: optional(credential, "That client's secret"),
  idTokenFile: text.describe("A file with a current ID token for that client, which is read at each login and renewal"),
});

const oauth = z
  .strictObject({
    clientId: optional(text, "A client that you registered, or the address of its metadata document"),
    clientSecret: optional(credential, "That client's secret"),
    privateKey: optional(privateKey, "That client's signing key, in place of a secret"),
    scope: optional(text, "The permissions to ask for, with spaces between", "those that the server names"),
    redirectUrl: optional(exactUrl, "Where the browser is sent back to", "a free port on loopback"),
    grant: optional(
      choice(["authorization_code", "client_credentials"]),
      "With `client_credentials` the client logs in as itself, and needs no browser",
      "`authorization_code`",
    ),
    identityProvider: optional(identityProvider, "For cross-app access: the company's single sign-on grants the login"),
  })
  .refine(({ identityProvider, clientId, grant }) => !identityProvider || (clientId && !grant), {
    error: "needs a clientId and no grant beside its identityProvider.",
  })
  .refine(({ clientId, clientSecret, privateKey }) => clientId || !(clientSecret || privateKey), {
    error: "needs the clientId that its secret or key belongs to.",
  })
  .refine(({ grant, clientSecret, privateKey }) => grant !== "client_credentials" || clientSecret || privateKey, {
    error: "needs a clientSecret or a privateKey for client_credentials.",
  });

export type OAuthSettings = z.output<typeof oauth>;

export function needsBrowser({ grant, identityProvider }: OAuthSettings = {}): boolean {
  return grant !== "client_credentials" && !identityProvider;
}

const server = z
  .strictObject({
    command: optional(text, "The program of a server on stdio"),
    args: optional(z.array(z.string()), "Its arguments"),
    env: optional(z.record(z.string(), z.string()), "Its environment variables"),
    cwd: optional(text, "Its working directory", "Natter's"),
    url: optional(exactUrl, "The address of a server on streamable HTTP"),
    headers: optional(z.record(z.string(), credential), "The HTTP headers that it gets"),
    oauth: optional(oauth, "For `natter mcp login`. A server that lets clients register needs none of it"),
    access: choice(["owners", "everyone"])
      .default("owners")
      .describe("`owners` is an owner's direct chat and trusted groups. `everyone` is every chat"),
    acceptsDefaults: optional(
      z.boolean(),
      "Answers its requests for input with the defaults that they give",
      "`false`",
    ),
    timeoutSeconds: seconds.default(120).describe("How long one call may take"),
  })
  .superRefine((settings, context) => {
    const refuse = (message: string, ...path: string[]) => context.addIssue({ code: "custom", message, path });
    if (Boolean(settings.command) === Boolean(settings.url)) return refuse("needs either a command or a url.");
    for (const key of settings.url ? STDIO_ONLY : (["headers", "oauth"] as const)) {
      if (settings[key]) refuse(`is not for a server that has a ${settings.url ? "url" : "command"}.`, key);
    }
    if (settings.oauth && settings.url && hasAuthorization(settings.headers))
      refuse("is not for a server that has an Authorization header.", "oauth");
  });

export type ServerSettings = z.output<typeof server>;

function hasAuthorization(headers: Record<string, string> = {}): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
}

export function takesLogin(settings: ServerSettings): settings is ServerSettings & { url: string } {
  return Boolean(settings.url) && !hasAuthorization(settings.headers);
}

export const mcpSection = section({
  servers: z
    .record(z.string(), server)
    .superRefine((servers, context) => {
      const message = "must be up to 24 letters and digits, a letter first, with a single - or _ between words.";
      for (const name of Object.keys(servers)) {
        if (!SERVER_NAME.test(name)) context.addIssue({ code: "custom", message, path: [name] });
      }
    })
    .default({})
    .describe("By the name that their tools start with"),
}).describe("Tools from MCP servers");

export type McpSettings = z.output<typeof mcpSection>;
