import type { ModelReply } from "../provider/provider.js";

export interface Question {
  system: string;
  text: string;
  /** A configured `provider/model` or alias. Defaults to the turn's. */
  model?: string;
  /** One of that model's levels. Defaults to the turn's, as far as the model has it. */
  thinking?: string;
}

/** How a tool puts a model to work. Every call is billed to the turn, and ends when the signal aborts. */
export interface Delegate {
  /** Runs a sub-agent to its end, and resolves with its report. */
  spawn(task: string, signal: AbortSignal): Promise<string>;
  /** One call, with no tools and no history. */
  ask(question: Question, signal: AbortSignal): Promise<Pick<ModelReply, "text" | "ending">>;
}
