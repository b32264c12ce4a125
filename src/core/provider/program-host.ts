import type { Message } from "./provider.js";
import type { CallUsage } from "./usage.js";

export interface ProgramTool {
  name: string;
  input: Record<string, unknown>;
}

/** A session that the program keeps. */
export interface ProgramSession {
  id: string;
  /** A hash of the system prompt that the session was last given. */
  instructionsHash?: string;
}

/** What a turn provides to an installed program, such as Claude Code. A turn that may not run programs has none. */
export interface ProgramHost {
  /** The folder that the program works in. */
  workspace: string;
  /** The program's own session, if that still matches the conversation, and what it has not been told yet. */
  resumable?: { session: ProgramSession; unseen: Message };
  /** Whether the reply is only what the program said last, without its remarks between tools. */
  wantsConclusionOnly: boolean;
  /** Marks the program as running. After a crash, such a turn is reported as interrupted and is not run again. */
  markRunning(isRunning: boolean): Promise<void>;
  /** Stores the program's session that now holds the whole conversation. */
  saveSession(session: ProgramSession | undefined): Promise<void>;
  /** Shows that a tool has started, and returns a function that shows its result. */
  showTool(tool: ProgramTool): Promise<(result: { text: string; failed: boolean }) => Promise<void>>;
  /** Records the usage of a model call other than the last, whose usage goes in the reply. */
  noteUsage(usage: CallUsage): void;
  /**
   * Under a budget: the program's tools have ended, and it is about to send their results to its model. If this rejects,
   * the program is stopped.
   */
  reserveNextCall?(resultTokens: number): Promise<void>;
  maskSecrets(text: string): string;
}
