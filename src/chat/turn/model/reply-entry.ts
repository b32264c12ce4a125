import type { Model, ModelReply } from "../../../core/provider/provider.js";
import { recordCall } from "../../../models/prices/charge.js";
import type { AssistantEntry } from "../../../state/sessions/transcript.js";
import { separateReasoning } from "../../reply/reasoning-tags.js";
import { withoutTemplateMarkup } from "../../reply/template-markup.js";

/** A model's reply as a history keeps it. `hasSpoken` says that earlier steps left something to send. */
export function toEntry(
  reply: ModelReply,
  model: Model,
  { hasSpoken }: { hasSpoken: boolean },
): { entry: AssistantEntry; hadOrphanClose: boolean; hadCall: boolean } {
  // A call that was cut off in mid-argument must not run.
  const isWhole = reply.ending === "complete";
  const toolCalls = isWhole ? reply.toolCalls : [];
  const { answer, reasoning, hadOrphanClose, hadCall } = separateReasoning(reply.text, {
    isLast: toolCalls.length === 0 && !hasSpoken,
  });

  const thought = withoutTemplateMarkup(reply.reasoning);

  const entry: AssistantEntry = {
    type: "assistant",
    text: answer,
    reasoning: [thought.text, ...thought.thoughts, reasoning].filter(Boolean).join("\n\n"),
    toolCalls,
    replay: isWhole ? reply.replay : undefined,
    ...recordCall(model, reply.usage),
  };
  return { entry, hadOrphanClose, hadCall: hadCall || (thought.hadCall && answer === "") };
}
