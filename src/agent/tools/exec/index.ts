import { z } from "zod";
import { inheritedVariables } from "../../../base/children.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Env } from "../../../core/config/environment.js";
import { defineTool } from "../../../core/tool/tool.js";
import type { ToolsConfig } from "../config.js";
import { roomAfter } from "../result-room.js";
import { explain } from "./explain.js";
import { runInShell } from "./shell.js";
import { isAllowed } from "./words.js";

// Commands are kept short, as the owner must read a whole one to approve it.
const MAX_COMMAND_CHARS = 8000;
// Room for the lines that say how it ended and what was left out.
const REMARKS_CHARS = 120;
// The command's own limit comes first, as that keeps its output.
const WIND_DOWN_MS = 10 * SECOND_MS;

export const shellCommand = z
  .string()
  .max(MAX_COMMAND_CHARS)
  .refine((command) => command.trim() !== "" && !command.includes("\0"), "is empty, or holds a NUL.");

export function execTool({ allow, timeoutSeconds }: ToolsConfig["exec"], hostEnv: Env) {
  const limitMs = timeoutSeconds * SECOND_MS;
  const holdsLogin = (name: string, value = "") => /_proxy$/i.test(name) && value.includes("@");
  const env = Object.fromEntries(inheritedVariables(hostEnv).filter(([name, value]) => !holdsLogin(name, value)));

  return defineTool({
    name: "exec",
    description:
      `Run a sh command in your folder, with no input, for up to ${timeoutSeconds} s. ` +
      "The system asks the user for approval if needed.",
    emoji: "🛠️",
    ownerOnly: true,
    elevated: true,
    timeoutMs: limitMs + WIND_DOWN_MS,
    input: z.object({ command: shellCommand }),
    summarize: ({ command }) => explain(command),
    describeRaw: ({ command }) => command,
    needsApproval: ({ command }) => !isAllowed(command, allow),

    async run({ command }, context) {
      const { space, signal } = context;
      const room = roomAfter(REMARKS_CHARS, context);
      const { output, fault } = await runInShell(command, { cwd: space.root, env, limitMs, room, signal });
      if (fault) throw new Error(`${fault}\n${output}`.trimEnd());
      return output || "(no output)";
    },
  });
}
