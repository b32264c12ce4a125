import type { ModelReply } from "../provider/provider.js";

// The parts of a `ToolContext` that higher layers implement.

export interface Question {
  system: string;
  text: string;
  /** A configured `provider/model` or alias. Defaults to the turn's. */
  model?: string;
  /** One of that model's levels. Defaults to the turn's, as far as the model has it. */
  thinking?: string;
}

/** Lets a tool call a model. Every call is billed to the turn, and ends when the signal aborts. */
export interface Delegate {
  /** Runs a sub-agent to its end, and resolves with its report. */
  spawn(task: string, signal: AbortSignal): Promise<string>;
  /** One call, with no tools and no history. */
  ask(question: Question, signal: AbortSignal): Promise<Pick<ModelReply, "text" | "ending">>;
}

/** The part of the file system that one conversation may reach: the owner's workspace, or a private folder. */
export interface Space {
  readonly root: string;
  readonly isWorkspace: boolean;
  /** The real path behind one that a model gave, with `..` and links followed. Throws if that leads out of the space. */
  resolveForReading(path: string): string;
  /**
   * As `resolveForReading`, but it also throws for a new file past the limits, and for the files that only the
   * workspace may change.
   */
  resolveForWriting(path: string): string;
  /** Runs the work under the space's lock, which holds across processes. */
  exclusively(signal: AbortSignal, work: LockedWork): Promise<void>;
}

/** `confirm` throws if the work has stalled for so long that another process may have begun its own. */
export type LockedWork = (confirm: () => void) => Promise<void>;

/** Give exactly one of `at`, `every` and `cron`. */
export interface JobRequest {
  /** What the model is told when the time comes. */
  prompt: string;
  /** Once: a local time such as `2030-01-31T09:00`, or a delay such as `20m`. */
  at?: string;
  every?: string;
  cron?: string;
  /** Defaults to the bot's. */
  timeZone?: string;
}

export interface JobSummary {
  id: string;
  prompt: string;
  /** In words, with the next run and its time zone. */
  when: string;
  /** As `telegram:123`, if the job is somebody else's. */
  addedBy?: string;
}

/**
 * One person's jobs, as seen from one chat. In a group, members and owners have every job that posts there, and guests
 * can add none. A refusal is a `NatterError` that gives the cause.
 */
export interface Jobs {
  add(request: JobRequest): Promise<JobSummary>;
  list(): Promise<JobSummary[]>;
  remove(id: string): Promise<void>;
}
