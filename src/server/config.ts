import { isIP } from "node:net";
import { z } from "zod";
import type { ChatConfig } from "../chat/config.js";
import { choice, credential, httpUrl, plainName, section, text } from "../core/config/values.js";

export const OWNER = "owner";
export const SCOPES = ["operator.read", "operator.write", "operator.admin"] as const;

const scopedToken = z.strictObject({
  name: plainName.refine((name) => name !== OWNER, { error: "is taken by the bot's own token." }),
  token: credential,
  scopes: z.array(choice(SCOPES)).min(1),
});

const bind = text.refine(
  (name) => ["loopback", "lan", "localhost"].includes(name) || isIP(name) !== 0 || /^[\w-]+(\.[\w-]+)+$/.test(name),
  {
    error: "must be loopback, lan or an address such as 192.168.1.5, with no port.",
  },
);

const auth = section({ token: credential.optional(), tokens: z.array(scopedToken).default([]) }).superRefine(
  ({ token: own, tokens }, context) => {
    const seen = new Set([own]);
    for (const [i, { token }] of tokens.entries()) {
      const message = "is the same as an earlier token, whose name and scopes it would get.";
      if (seen.has(token)) context.addIssue({ code: "custom", path: ["tokens", i, "token"], message });
      seen.add(token);
    }
  },
);

export const gatewaySection = section({
  port: z.int().min(0).max(65_535).default(18_790),
  bind: bind.default("loopback"),
  allowedOrigins: z.array(httpUrl).default([]),
  auth,
});

export type GatewaySettings = z.output<typeof gatewaySection>;

/** The configuration that this layer and those beneath it read. */
export interface ServerConfig extends ChatConfig {
  gateway: z.output<typeof gatewaySection>;
}
