import { z } from "zod";
import { count, section, text } from "../../core/config/values.js";
import { mediaSection } from "../attachments/config.js";
import { readRule } from "./exec/words.js";

const seconds = z.number().positive().max(86_400);

const allowedCommand = text.refine(readRule, {
  error: 'must be one plain command, such as "git status", or "git log *" to allow any further arguments.',
});

const toolNames = z.array(text).optional();
export const toolFilter = z.strictObject({ allow: toolNames, alsoAllow: toolNames, deny: toolNames });

export const toolsSection = section({
  ...toolFilter.shape,
  exec: section({ allow: z.array(allowedCommand).default([]), timeoutSeconds: seconds.default(120) }),
  approvalTimeoutSeconds: seconds.default(1800),
  maxSpaceBytes: count.default(10_000_000),
  media: mediaSection,
});

export type ToolsConfig = z.output<typeof toolsSection>;
