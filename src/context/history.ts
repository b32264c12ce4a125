import type { Image, Message, ToolCall } from "../providers/provider.js";
import type { Entry } from "../sessions/transcript.js";

const NO_RESULT = "The turn ended before this call returned. It may or may not have taken effect.";
const STOPPED = "(The user stopped this reply.)";

/**
 * What a model is shown of a transcript. Whatever happened, the result is one that providers accept: every tool call
 * has its result, and no two user messages are adjacent.
 */
export function toMessages(entries: readonly Entry[], provider: string): Message[] {
  const messages: Message[] = [];
  let unanswered: ToolCall[] = [];

  const closeCalls = () => {
    for (const { id, name } of unanswered)
      messages.push({ role: "tool", callId: id, name, text: NO_RESULT, failed: true });
    unanswered = [];
  };
  const sayAsUser = (text: string, images: Image[] = []) => {
    closeCalls();
    const last = messages.at(-1);
    if (last?.role !== "user") messages.push({ role: "user", text, images });
    else Object.assign(last, { text: `${last.text}\n\n${text}`, images: [...(last.images ?? []), ...images] });
  };

  const compaction = entries.findLast((entry) => entry.type === "compaction");
  if (compaction) sayAsUser(`[Summary of the conversation so far]\n${compaction.summary}`);

  for (const entry of withoutWithdrawn(entries)) {
    if (entry.type === "user") sayAsUser(`${entry.note}\n${entry.text}`, entry.images);
    if (entry.type === "tool") {
      unanswered.shift();
      messages.push({ role: "tool", callId: entry.callId, name: entry.name, text: entry.text, failed: entry.failed });
    }
    if (entry.type === "stopped") {
      closeCalls();
      messages.push({ role: "assistant", text: STOPPED, toolCalls: [] });
    }
    if (entry.type === "assistant") {
      closeCalls();
      const reasoning = entry.model.startsWith(`${provider}/`) ? entry.reasoning : undefined;
      messages.push({ role: "assistant", text: entry.text, reasoning, toolCalls: entry.toolCalls.map(replayable) });
      unanswered = [...entry.toolCalls];
    }
  }
  closeCalls();
  return messages;
}

function withoutWithdrawn(entries: readonly Entry[]): Entry[] {
  const shown: (Entry | undefined)[] = [...entries];
  for (const [position, entry] of entries.entries()) {
    if (entry.type === "withdrawn") shown.fill(undefined, Math.max(0, position - entry.count), position);
  }
  return shown.filter((entry) => entry !== undefined);
}

/** Many servers refuse a history in which a call's arguments are not a JSON object. */
function replayable(call: ToolCall): ToolCall {
  try {
    if (call.arguments.trimStart().startsWith("{") && JSON.parse(call.arguments)) return call;
  } catch {}
  return { ...call, arguments: "{}" };
}
