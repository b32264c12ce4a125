import type { Loaded } from "../../app/setup/load.js";
import type { Secrets } from "../../base/logging/secrets.js";

export interface Finding {
  /** Only a `problem` makes the exit status 1. `unchecked` is for what cannot be known without cost or harm. */
  level: "ok" | "unchecked" | "warning" | "problem";
  /** What was found and, unless all is well, what to do. */
  text: string;
  /** For `--fix`. It must lose nothing and be safe beside a running bot. Resolves with what it did. */
  fix?(): Promise<string>;
}

export interface Patient extends Loaded {
  secrets: Secrets;
  /** Aborts at the check's time limit. */
  signal: AbortSignal;
}

/** Looks, and changes nothing. If it throws, the error's message is the problem that it found. */
export type Check = (patient: Patient) => Finding[] | Promise<Finding[]>;

export const ok = (text: string): Finding => ({ level: "ok", text });
export const unchecked = (text: string): Finding => ({ level: "unchecked", text });
export const warning = (text: string, fix?: Finding["fix"]): Finding => ({ level: "warning", text, fix });
export const problem = (text: string, fix?: Finding["fix"]): Finding => ({ level: "problem", text, fix });
