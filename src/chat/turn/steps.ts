import type { ModelReply, ToolCall } from "../../core/provider/provider.js";
import type { AssistantEntry, Entry } from "../../state/sessions/transcript.js";

export interface ModelStep {
  entry: AssistantEntry;
  ending: ModelReply["ending"];
}

/** A model at work on one task: a turn, whose entries are stored, or a sub-agent, whose entries are in memory. */
export interface Task<Halt> {
  maxSteps: number;
  /** What the task has added so far. The loop keeps no state of its own, so it can go on from any point. */
  entries(): readonly Entry[];
  ask(): Promise<ModelStep>;
  /** Adds a reply that calls tools to the entries. */
  keep(entry: AssistantEntry): unknown;
  /** Adds the call's result to the entries, or gives a reason to go no further. */
  runCall(call: ToolCall): Promise<Halt | "done">;
}

/** Asks the model and runs its tool calls, until it replies with none. That last reply is not among the entries. */
export async function runSteps<Halt>(task: Task<Halt>): Promise<ModelStep | Halt | "step_limit"> {
  for (;;) {
    for (let call = nextToolCall(task.entries()); call; call = nextToolCall(task.entries())) {
      const outcome = await task.runCall(call);
      if (outcome !== "done") return outcome;
    }
    if (repliesIn(task.entries()).length >= task.maxSteps) return "step_limit";

    const step = await task.ask();
    if (step.entry.toolCalls.length === 0) return step;
    await task.keep(step.entry);
  }
}

export function repliesIn(entries: readonly Entry[]): AssistantEntry[] {
  return entries.filter((entry) => entry.type === "assistant");
}

/** The first call of the model's latest reply that has no result yet. */
export function nextToolCall(entries: readonly Entry[]): ToolCall | undefined {
  const asked = entries.findLastIndex(({ type }) => type === "assistant");
  const reply = entries[asked];
  const answered = entries.slice(asked + 1).filter(({ type }) => type === "tool").length;
  return reply?.type === "assistant" ? reply.toolCalls[answered] : undefined;
}
