import { z } from "zod";
import { choice, credential, section, text } from "../../core/config/values.js";
import { SERVER_NAME } from "./names.js";

const STDIO_ONLY = ["args", "env", "cwd"] as const;

const server = z
  .strictObject({
    command: text.optional(),
    args: z.array(z.string()).optional(),
    env: z.record(z.string(), z.string()).optional(),
    cwd: text.optional(),
    // Not `httpUrl`, which drops a closing slash. Some servers need theirs.
    url: z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL." }).optional(),
    headers: z.record(z.string(), credential).optional(),
    access: choice(["owners", "everyone"]).default("owners"),
    timeoutSeconds: z.number().positive().max(86_400).default(120),
  })
  .superRefine((settings, context) => {
    const refuse = (message: string, ...path: string[]) => context.addIssue({ code: "custom", message, path });
    if (Boolean(settings.command) === Boolean(settings.url)) return refuse("needs either a command or a url.");
    for (const key of settings.url ? STDIO_ONLY : (["headers"] as const)) {
      if (settings[key]) refuse(`is not for a server that has a ${settings.url ? "url" : "command"}.`, key);
    }
  });

export type ServerSettings = z.output<typeof server>;

export const mcpSection = section({
  servers: z
    .record(z.string(), server)
    .superRefine((servers, context) => {
      const message = "must be up to 24 letters and digits, a letter first, with a single - or _ between words.";
      for (const name of Object.keys(servers)) {
        if (!SERVER_NAME.test(name)) context.addIssue({ code: "custom", message, path: [name] });
      }
    })
    .default({}),
});

export type McpSettings = z.output<typeof mcpSection>;
