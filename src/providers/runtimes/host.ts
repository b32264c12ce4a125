import type { Usage } from "../../usage/usage.js";
import type { Message } from "../provider.js";

export interface ProgramTool {
  name: string;
  input: Record<string, unknown>;
}

/** What a turn lends to a program. A turn that may not use one lends nothing. */
export interface ProgramHost {
  /** The folder that the program works in. */
  workspace: string;
  /** The program's own session, if that still matches the conversation, and what it has not been told yet. */
  resumable?: { sessionId: string; unseen: Message };
  /** While this is set, a crash ends the turn with a report, and does not run it again. */
  markRunning(isRunning: boolean): Promise<void>;
  /** Notes which session has now been told the whole conversation. */
  saveSession(sessionId: string | undefined): Promise<void>;
  /** Shows that a tool has started, and returns the way to show its end. */
  showTool(tool: ProgramTool): Promise<(result: { text: string; failed: boolean }) => Promise<void>>;
  /** Records the usage of a model call other than the last, whose usage goes in the reply. */
  noteUsage(usage: Usage): void;
  maskSecrets(text: string): string;
}
