import { isIP } from "node:net";
import { z } from "zod";
import { choice, credential, httpUrl, optional, plainName, section, text } from "../core/config/values.js";

export const OWNER = "owner";
export const SCOPES = ["operator.read", "operator.write", "operator.admin"] as const;

const scopedToken = z.strictObject({
  name: plainName
    .refine((name) => name !== OWNER, { error: "is taken by the bot's own token." })
    .describe("Who holds it"),
  token: credential.describe("The secret"),
  scopes: z.array(choice(SCOPES)).min(1).describe("What it allows"),
});

const bind = text.refine(
  (name) => ["loopback", "lan", "localhost"].includes(name) || isIP(name) !== 0 || /^[\w-]+(\.[\w-]+)+$/.test(name),
  {
    error: "must be loopback, lan or an address such as 192.168.1.5, with no port.",
  },
);

const auth = section({
  token: optional(credential, "The token that has every scope", "`gateway.token` in the state directory"),
  tokens: z.array(scopedToken).default([]).describe("More tokens"),
}).superRefine(({ token: own, tokens }, context) => {
  const seen = new Set([own]);
  for (const [i, { token }] of tokens.entries()) {
    const message = "is the same as an earlier token, whose name and scopes it would get.";
    if (seen.has(token)) context.addIssue({ code: "custom", path: ["tokens", i, "token"], message });
    seen.add(token);
  }
});

export const gatewaySection = section({
  port: z.int().min(0).max(65_535).default(18_790).describe("0 picks a free one"),
  bind: bind.default("loopback").describe("`loopback`, `lan` or an address"),
  allowedOrigins: z.array(httpUrl).default([]).describe("Other origins that it answers to, such as a proxy's"),
  auth: auth.describe("Who may connect"),
}).describe("The HTTP server for the web app, the API and webhooks");

export type GatewaySettings = z.output<typeof gatewaySection>;
