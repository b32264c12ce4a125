import { z } from "zod";
import type { Env } from "../../../core/config/environment.js";
import type { ProgramTool } from "../../../core/provider/program-host.js";
import type { ModelRequest } from "../../../core/provider/provider.js";
import type { CallUsage } from "../../../core/provider/usage.js";
import type { CliBackends } from "../../config.js";

/** One run of a program. */
export interface ProgramRun extends Pick<ModelRequest, "model" | "params" | "thinking" | "fast" | "signal"> {
  backends: CliBackends;
  /** Natter's environment. The program inherits only a few of its variables. */
  env: Env;
  workspace: string;
  instructions: string;
  text: string;
  images: { mediaType: string; base64: string }[];
  sessionId: string | undefined;
  /** Whether the session that is resumed was last given other instructions. */
  hasNewInstructions: boolean;
}

export type ProgramEvent =
  | { type: "session"; id: string }
  /** For the preview alone. */
  | { type: "delta"; text?: string; reasoning?: string }
  /** A finished passage, which goes in the reply. */
  | { type: "passage"; text?: string; reasoning?: string }
  | ({ type: "tool_start"; id: string } & ProgramTool)
  | { type: "tool_end"; id: string; text: string; failed: boolean }
  /** The program may have acted without saying how. */
  | { type: "unseen_work" }
  /** One model call. The last shows how full the window is. */
  | { type: "usage"; usage: CallUsage }
  /** Usage that says nothing of the window, such as a sub-agent's. */
  | { type: "side_usage"; usage: CallUsage };

/** Runs a program for one turn. Throws `SessionGone`, or a `ModelFailure` if the turn does not complete. */
export type Driver = (run: ProgramRun) => AsyncGenerator<ProgramEvent, void>;

/** A count in a program's output. A missing one is zero. */
export const tokens = z.number().catch(0);
