import { z } from "zod";
import { choice, credential, optional, seconds, section, text } from "../../core/config/values.js";
import { SERVER_NAME } from "./names.js";

const STDIO_ONLY = ["args", "env", "cwd"] as const;

const server = z
  .strictObject({
    command: optional(text, "The program of a server on stdio"),
    args: optional(z.array(z.string()), "Its arguments"),
    env: optional(z.record(z.string(), z.string()), "Its environment variables"),
    cwd: optional(text, "Its working directory", "Natter's"),
    // Not `httpUrl`, which drops a closing slash. Some servers need theirs.
    url: optional(
      z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL." }),
      "The address of a server on streamable HTTP",
    ),
    headers: optional(z.record(z.string(), credential), "The HTTP headers that it gets"),
    access: choice(["owners", "everyone"])
      .default("owners")
      .describe("`owners` is an owner's direct chat and trusted groups. `everyone` is every chat"),
    timeoutSeconds: seconds.default(120).describe("How long one call may take"),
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
    .default({})
    .describe("By the name that their tools start with"),
}).describe("Tools from MCP servers");

export type McpSettings = z.output<typeof mcpSection>;
