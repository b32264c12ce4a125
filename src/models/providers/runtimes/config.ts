import { z } from "zod";
import { choice, section, text } from "../../../core/config/values.js";

const program = (command: string) => ({
  command: text.default(command),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
});

/** `agents.defaults.cliBackends`: how to start each runtime's program. */
export const cliBackends = section({
  "claude-cli": section(program("claude")),
  "google-gemini-cli": section({
    ...program("gemini"),
    output: choice(["stream-json", "json"]).default("stream-json"),
  }),
  codex: section(program("codex")),
});

export const agentRuntime = choice(["embedded", "codex"]);

export type CliBackends = z.output<typeof cliBackends>;

/** A runtime that drives an installed program. */
export type ProgramId = keyof CliBackends;
