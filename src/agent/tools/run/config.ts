import { z } from "zod";
import { choice, count, optional, seconds, section } from "../../../core/config/values.js";

export const sandboxSection = section({
  for: optional(
    choice(["owners", "members", "everyone", "nobody"]),
    "Who has the tool `run`. Once this is set, a sandbox that cannot work stops the start",
    "`owners`, where bubblewrap works",
  ),
  timeoutSeconds: seconds.default(60).describe("How long one command may run"),
  maxMemoryBytes: count.default(1_000_000_000).describe("The memory of one command, with its files in `/tmp`"),
  maxProcesses: z.int().min(4).default(64).describe("The processes and threads of one command"),
  maxDiskBytes: count
    .default(100_000_000)
    .describe("The size of one file, of `/tmp`, and of all that one command adds to a space"),
  maxWorkspaceBytes: count
    .default(5_000_000_000)
    .describe("The size at which a workspace becomes read-only to commands"),
  maxConcurrent: count.default(2).describe("How many commands run at once in each process"),
}).describe("Sandboxed commands");

export type SandboxConfig = z.output<typeof sandboxSection>;
