import { z } from "zod";
import { toolFilter } from "../../core/config/tool-filter.js";
import { count, seconds, section, text } from "../../core/config/values.js";
import { mediaSection } from "../attachments/config.js";
import { readRule } from "./exec/words.js";
import { sandboxSection } from "./run/config.js";
import { webSection } from "./web/config.js";

const allowedCommand = text.refine(readRule, {
  error: 'must be one plain command, such as "git status", or "git log *" to allow any further arguments.',
});

export const toolsSection = section({
  ...toolFilter.shape,
  exec: section({
    allow: z.array(allowedCommand).default([]).describe("Commands that need no approval, such as `docker logs *`"),
    timeoutSeconds: seconds.default(120).describe("How long one command may run"),
  }).describe("Shell commands"),
  sandbox: sandboxSection,
  approvalTimeoutSeconds: seconds.default(1800).describe("How long a request for approval stays open"),
  maxSpaceBytes: count.default(10_000_000).describe("The size of each private space"),
  media: mediaSection,
  web: webSection,
}).describe("What the model can do");

export type ToolsConfig = z.output<typeof toolsSection>;
