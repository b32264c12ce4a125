import { toMessages } from "../../../agent/context/history.js";
import { type ToolLabel, titleOf } from "../../../agent/tools/toolbox.js";
import type { ProgramHost, ProgramTool } from "../../../core/provider/program-host.js";
import type { Model } from "../../../core/provider/provider.js";
import type { ModelsConfig } from "../../../models/config.js";
import { recordCall } from "../../../models/prices/charge.js";
import { runtimeOf } from "../../../models/providers/runtimes/routing.js";
import type { Reply } from "../../../state/outbox/outbox.js";
import { isOwnersDirectChat, type Origin } from "../../../state/sessions/inbox.js";
import { toolEndBubbles, toolStartBubbles } from "../../reply/bubbles.js";
import type { Step } from "../fenced-session.js";
import { seesWholeHistory } from "../history-view.js";
import { bubbleStyle } from "../tools/bubble-style.js";
import type { Turn } from "../turn.js";

/** The fields of a tool's input that can say what it is doing, the most telling first. */
const SUMMARY_FIELDS = ["description", "command", "query", "pattern", "url", "file_path", "path", "dir_path", "prompt"];

/** A program brings its own shell, so it serves only an owner's direct chat: not even a trusted group. */
export function mayServe(config: ModelsConfig, model: Model, origin: Origin): boolean {
  return isOwnersDirectChat(origin, origin.replyTo.conversation) || runtimeOf(config, model.ref) === "embedded";
}

/**
 * An aside, such as writing a summary, is no part of the conversation, and gets a session that is used once. So does a
 * turn that is shown only part of it.
 */
export function hostFor(turn: Turn, model: Model, { isAside }: { isAside: boolean }): ProgramHost | undefined {
  const { parts, session } = turn;
  const runtime = runtimeOf(parts.config, model.ref);
  if (runtime === "embedded" || !mayServe(parts.config, model, session.head)) return undefined;

  // The turn does not wait for a program that was stopped, and may by now be making its own last commit.
  const commit = async (step: Step) => {
    turn.signal.throwIfAborted();
    await session.commit(step);
  };
  const show = async (send: Reply[]) => (send.length > 0 ? commit({ send }) : undefined);
  const sharesSession = !isAside && seesWholeHistory(session);

  return {
    workspace: turn.resources.space.root,
    resumable: sharesSession ? resumableSession(turn, runtime) : undefined,
    wantsConclusionOnly: isAside || session.head.policy.answer === "conclusion",
    async markRunning(runningProgram) {
      if (!isAside) await commit({ progress: { turn: turn.amend({ runningProgram }) } });
    },
    async saveSession(own) {
      const { historyStart } = session.progress;
      const program = own && { ...own, runtime, historyStart, told: session.end };
      if (sharesSession) await commit({ progress: { program } });
    },
    async showTool(tool) {
      const label = labelOf(tool);
      await show(toolStartBubbles(label, await bubbleStyle(turn)));
      return async (result) => show(toolEndBubbles(label, result, await bubbleStyle(turn)));
    },
    noteUsage: (usage) => session.noteCall(recordCall(model, usage)),
    maskSecrets: (text) => parts.secrets.maskKnown(text),
  };
}

/** `/new` and compaction move the start of the history, and so leave the program's session behind. */
function resumableSession({ parts, session }: Turn, runtime: string): ProgramHost["resumable"] {
  const { program, historyStart } = session.progress;
  if (program?.runtime !== runtime || program.historyStart !== historyStart) return undefined;

  const since = session.history.slice(program.told - historyStart);
  // A withdrawal with a count of 0 comes from a turn that ended in silence, and changes nothing that the program saw.
  const hasDiverged = since.some(
    (entry) =>
      (entry.type === "withdrawn" && entry.count > 0) ||
      (entry.type === "assistant" && runtimeOf(parts.config, entry.model) !== runtime),
  );
  // A second message would be one that was stopped before the program took it up, and must not read as a request.
  const [unseen, second] = toMessages(since, runtime).filter(({ role }) => role === "user");
  return unseen && !second && !hasDiverged ? { session: program, unseen } : undefined;
}

function labelOf({ name, input }: ProgramTool): ToolLabel {
  const [summary = ""] = SUMMARY_FIELDS.map((field) => input[field]).filter((value) => typeof value === "string");
  const raw = typeof input.command === "string" ? input.command : JSON.stringify(input);
  return { emoji: "🔧", title: titleOf(name), summary, raw };
}
