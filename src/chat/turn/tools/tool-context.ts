import { retryWhileDiskIsFull } from "../../../agent/attachments/retries.js";
import { charsWithinShare, resultTokens } from "../../../agent/context/trimming.js";
import { limitResult, resultLimit, type ToolResult } from "../../../agent/tools/toolbox.js";
import { withTimeLimit } from "../../../base/abort.js";
import { MINUTE_MS } from "../../../base/time.js";
import type { ToolContext } from "../../../core/tool/tool.js";
import { saveImage } from "../../../state/files/images.js";
import type { Pause } from "../../../state/sessions/session.js";
import { endAfter } from "../../access/bans.js";
import { contextOf } from "../../access/message-context.js";
import { pauseConversation } from "../../access/pause.js";
import { jobsOf } from "../../schedule/jobs.js";
import { claimFor } from "../file-claim.js";
import type { Turn } from "../turn.js";
import { payFor } from "./expenses.js";
import { statusOf } from "./status.js";
import { toolMessages } from "./tool-messages.js";

/** Less than a tool's own time limit, so that the model learns the cause. */
const DISK_WAIT_MS = MINUTE_MS;

/** What a turn's tool calls share with those of its sub-agents. Each call gets a `delegate` of its own. */
export type SharedContext = Omit<ToolContext, "delegate">;

export function toolContext(turn: Turn, attach: ToolContext["attach"]): SharedContext {
  const { parts, session, settings, signal, resources } = turn;
  const { agent, model } = settings.scope;
  const setPause = (pause: Pause | null) => session.commit({ changes: pauseConversation(parts, session.key, pause) });
  return {
    ...contextOf(session.head),
    ...toolMessages(turn),
    signal,
    attach,
    space: resources.space,
    memory: resources.memory,
    jobs: jobsOf(parts, session.head),
    pause: async (duration) => setPause({ untilMs: endAfter(duration, parts.store.now()) }),
    resume: () => setPause(null),
    pay: (expense, work) => payFor(turn, expense, work),
    status: () => statusOf(turn),
    maxResultChars: resultLimit(model.contextWindow, agent.toolResultMaxChars),
    maxResultTokens: resultTokens(model),
    async keep({ bytes, ...attachment }) {
      const { keepInInbox } = await import("../../../agent/attachments/inbox.js");
      const received = { attachment, file: bytes, sizeBytes: bytes.length };
      const path = await keepInInbox(parts, resources.space, received, claimFor(turn, "received"));
      if (!path) throw new Error("The quota for received files has no room for this one.");
      return path;
    },
    async storeImage(original) {
      if (!model.input?.includes("image")) throw new Error("The model in use cannot see images.");
      const { scaleImage } = await import("../../../agent/attachments/image.js");
      const scaled = await scaleImage(original, parts.config.agents.defaults.imageMaxDimensionPx, signal);
      const { stateDir, log } = parts;
      const save = () => saveImage(parts, claimFor(turn, "images"), scaled);
      const limit = { limitMs: DISK_WAIT_MS, parent: signal, reason: () => new Error("The disk is full.") };
      const image = await withTimeLimit(limit, (signal) => retryWhileDiskIsFull({ stateDir, log, signal }, save));
      if (!image) throw new Error("The quota for images has no room for this one.");
      return image;
    },
  };
}

/** With no secret in it, and within its share of the window. */
export function fitToShow(
  { parts, settings }: Turn,
  result: ToolResult,
  { maxResultChars }: SharedContext,
): ToolResult {
  const masked = parts.secrets.maskKnown(result.text);
  const maxChars = Math.min(maxResultChars, charsWithinShare(masked, settings.scope.model));
  return { ...result, text: limitResult(masked, maxChars) };
}
