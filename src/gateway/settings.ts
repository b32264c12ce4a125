import { z } from "zod";
import { choice, credential, httpUrl, section, text } from "../config/values.js";

export const OWNER = "owner";
export const SCOPES = ["operator.read", "operator.write", "operator.admin"] as const;

const scopedToken = z.strictObject({
  name: text
    .regex(/^[\w-]+$/, { error: "may hold only letters, digits, - and _." })
    .refine((name) => name !== OWNER, { error: "is taken by the bot's own token." }),
  token: credential,
  scopes: z.array(choice(SCOPES)).min(1),
});

export const gatewaySection = section({
  port: z.int().min(0).max(65_535).default(18_790),
  bind: text.default("loopback"),
  allowedOrigins: z.array(httpUrl).default([]),
  auth: section({ token: credential.optional(), tokens: z.array(scopedToken).default([]) }),
});
