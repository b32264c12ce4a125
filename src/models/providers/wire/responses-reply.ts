import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import { endedEarly, httpFailure, type ModelFailure } from "../../../core/provider/failure.js";
import type { Delta, ModelReply, ModelRequest } from "../../../core/provider/provider.js";
import { readArguments } from "../messages.js";
import type { EventStream } from "./openai-stream.js";
import { readUsage } from "./openai-usage.js";

/** Gathers a stream of events, from either transport, into one reply. */
export async function readResponse(
  events: EventStream<ResponseStreamEvent>,
  onDelta: ModelRequest["onDelta"],
): Promise<ModelReply> {
  const items: ResponseOutputItem[] = [];
  let text = "";
  let reasoning = "";
  let isThinking = false;
  let ended: Response | undefined;

  await events((event) => {
    const delta: Delta = {};
    switch (event.type) {
      case "response.output_text.delta":
        delta.text = event.delta;
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        delta.reasoning = event.delta;
        break;
      case "response.reasoning_summary_part.added":
        if (reasoning) delta.reasoning = "\n\n";
        break;
      case "response.output_item.added":
        isThinking = event.item.type === "reasoning";
        if (text && event.item.type === "message") delta.text = "\n\n";
        break;
      case "response.output_item.done":
        items.push(event.item);
        break;
      case "response.completed":
      case "response.incomplete":
        ended = event.response;
        break;
      case "response.failed":
        throw failureIn(event.response.error ?? { code: null, message: "the response failed" });
      case "error":
        throw failureIn(event);
    }
    text += delta.text ?? "";
    reasoning += delta.reasoning ?? "";
    delta.isThinking = isThinking;
    delta.isProgress = event.type === "response.output_item.done" || ("delta" in event && Boolean(event.delta));
    onDelta(delta);
  });
  if (!ended) throw endedEarly();

  const usage = readUsage(ended.usage);
  const calls = items.filter((item) => item.type === "function_call");
  return {
    text,
    reasoning,
    toolCalls: calls.map((call) => ({ id: call.call_id, name: call.name, arguments: call.arguments })),
    usage: usage && { ...usage, servedModel: ended.model, servedTier: ended.service_tier ?? undefined },
    ending: endingOf(ended, items),
    replay: isWorthReplaying(items)
      ? { api: "openai-responses", json: JSON.stringify(items.map(replayable)) }
      : undefined,
  };
}

function failureIn({ code, message }: { code: string | null; message: string }): ModelFailure {
  return httpFailure({ detail: code ? `${code}: ${message}` : message });
}

function endingOf({ status, incomplete_details }: Response, items: ResponseOutputItem[]): ModelReply["ending"] {
  const hasRefused = items.some(
    (item) => item.type === "message" && item.content.some(({ type }) => type === "refusal"),
  );
  if (hasRefused || incomplete_details?.reason === "content_filter") return "refusal";
  return status === "incomplete" ? "length" : "complete";
}

/** Reasoning that has only an id would be looked for among stored responses, and none is stored. */
function isWorthReplaying(items: ResponseOutputItem[]): boolean {
  const thoughts = items.filter((item) => item.type === "reasoning");
  if (thoughts.length === 0) return items.some((item) => item.type === "message" && item.phase);
  return thoughts.every((item) => item.encrypted_content) && items.at(-1)?.type !== "reasoning";
}

function replayable(item: ResponseOutputItem): ResponseOutputItem {
  return item.type === "function_call" && !readArguments(item.arguments) ? { ...item, arguments: "{}" } : item;
}
