import { z } from "zod";
import { lazily } from "../../../base/lazily.js";
import { Semaphore } from "../../../base/semaphore.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Env } from "../../../core/config/environment.js";
import type { Space } from "../../../core/tool/context.js";
import { defineTool, type Tool } from "../../../core/tool/tool.js";
import { GUESTS_FOLDER, GuestSpace } from "../../space/guest-space.js";
import { realPath } from "../../space/space.js";
import { explain } from "../exec/explain.js";
import { shellCommand } from "../exec/index.js";
import type { SandboxConfig } from "./config.js";
import { workingBubblewrap } from "./probe.js";

/** A command may wait for its space and for a free slot as long as two others take. Its own time starts after that. */
const WAITS = 2;
const WIND_DOWN_MS = 30 * SECOND_MS;

const loadSandbox = lazily(() => import("./sandbox.js"));

/** Who a turn is for, as far as `tools.sandbox.for` asks. */
export interface Audience {
  isOwner: boolean;
  /** A member or an owner. */
  isAuthorized?: boolean;
  isDirect: boolean;
  isScheduled: boolean;
  isElevatedOff: boolean;
}

interface Offer {
  audience: Audience;
  space: Space;
  /** Whether the configuration takes `exec` away, and does not name `run`. */
  refusesShell: boolean;
}

export interface RunTool extends Tool {
  /** The tool as this conversation has it, if it does. */
  offeredTo(offer: Offer): Tool | undefined;
}

export const isRunTool = (tool: Tool): tool is RunTool => "offeredTo" in tool;

interface Host {
  env: Env;
  maxSpaceBytes: number;
  /** The files and folders that no command sees, unless one is its own space. */
  privatePaths(): string[];
}

export function runTool(settings: SandboxConfig, { env, maxSpaceBytes, privatePaths }: Host): RunTool {
  const slots = new Semaphore(settings.maxConcurrent);

  const tool = defineTool({
    name: "run",
    description: `Run a sh command on your folder, in a sandbox: no network, ${settings.timeoutSeconds} s. Use relative paths.`,
    emoji: "📦",
    timeoutMs: (WAITS + 1) * settings.timeoutSeconds * SECOND_MS + WIND_DOWN_MS,
    input: z.object({ command: shellCommand }),
    summarize: ({ command }) => explain(command),
    describeRaw: ({ command }) => command,

    async run({ command }, context) {
      const program = workingBubblewrap(settings, env);
      if (!program) throw new Error("There is no sandbox on this machine.");
      const { runSandboxed } = await loadSandbox();
      const hidden = privatePaths().map(realPath);
      return runSandboxed(command, { program, limits: settings, maxSpaceBytes, hidden, slots }, context);
    },
  });
  // As an elevated tool, it obeys an `/elevated off` that comes in the middle of a turn.
  const forOwners = { ...tool, elevated: true };
  const forGuests = { ...tool, description: `${tool.description} It can write only in ${GUESTS_FOLDER}/.` };

  return {
    ...tool,
    offeredTo({ audience, space, refusesShell }) {
      if (!workingBubblewrap(settings, env) || !isAdmitted(settings.for ?? "owners", audience)) return undefined;
      if (!audience.isOwner) return space instanceof GuestSpace ? forGuests : tool;
      return audience.isElevatedOff || refusesShell ? undefined : forOwners;
    },
  };
}

function isAdmitted(who: NonNullable<SandboxConfig["for"]>, audience: Audience): boolean {
  const { isOwner, isAuthorized = false, isDirect, isScheduled } = audience;
  return {
    owners: isOwner && isDirect && !isScheduled,
    members: isOwner || isAuthorized,
    everyone: true,
    nobody: false,
  }[who];
}
