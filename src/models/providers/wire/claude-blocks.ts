import { endedEarly, stoppedWith } from "../../../core/provider/failure.js";
import type { Api, Image, ModelReply, ModelRequest } from "../../../core/provider/provider.js";
import type { CallUsage } from "../../../core/provider/usage.js";
import { type Json, readArguments } from "../messages.js";

export type InputBlock =
  | { type: "text"; text: string }
  | { type: "image"; source: { type: "base64"; media_type: Image["mediaType"]; data: string } };

export type Block =
  | InputBlock
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "redacted_thinking"; data: string }
  | { type: "tool_use"; id: string; name: string; input: Record<string, Json> }
  | { type: "tool_result"; tool_use_id: string; content: InputBlock[]; is_error: boolean };

/** A block as it streams in. `text` is its words, its reasoning, its redacted data or its call's arguments. */
interface Draft {
  type: "text" | "thinking" | "redacted_thinking" | "tool_use";
  text: string;
  signature: string;
  id: string;
  name: string;
}

const ENDINGS = new Map<string, ModelReply["ending"]>([
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["refusal", "refusal"],
  ["content_filtered", "refusal"],
  ["guardrail_intervened", "refusal"],
]);
/** If a reply stops for one of these reasons, its tool calls must not run. */
const MISHAPS = ["malformed_model_output", "malformed_tool_use", "schema_enforcement_failed"];

/** Gathers the numbered content blocks that Anthropic's API and Bedrock's both stream. */
export class BlockReader {
  readonly #drafts: Draft[] = [];
  readonly #onDelta: ModelRequest["onDelta"];
  #index = -1;

  constructor(onDelta: ModelRequest["onDelta"]) {
    this.#onDelta = onDelta;
  }

  /** Adds to a block, starting it if it is new, and returns it. */
  add(index: number, type: Draft["type"], text = ""): Draft {
    let draft = this.#drafts.at(-1);
    if (index !== this.#index || draft?.type !== type) {
      draft = { type, text: "", signature: "", id: "", name: "" };
      this.#drafts.push(draft);
      this.#index = index;
    }
    draft.text += text;
    if (type === "text") this.#onDelta({ text });
    // A long argument is held back until it is whole, which is as quiet as thinking.
    else this.#onDelta({ reasoning: type === "thinking" ? text : "", isProgress: Boolean(text), isThinking: true });
    return draft;
  }

  /** A signature ends a thought, which may have shown nothing until now. */
  sign(index: number, signature: string): void {
    this.add(index, "thinking").signature += signature;
    this.#onDelta({ isProgress: Boolean(signature), isThinking: true });
  }

  finish(api: Api, stopReason: string | null | undefined, usage: CallUsage | undefined): ModelReply {
    if (!stopReason) throw endedEarly();
    if (MISHAPS.includes(stopReason)) throw stoppedWith(stopReason);

    const ofType = (wanted: Draft["type"]) => this.#drafts.filter(({ type }) => type === wanted);
    const texts = (type: Draft["type"]) => ofType(type).flatMap(({ text }) => text || []);
    const isSigned = this.#drafts.some(({ type, signature }) => signature || type === "redacted_thinking");
    return {
      text: texts("text").join("\n\n"),
      reasoning: texts("thinking").join("\n\n"),
      toolCalls: ofType("tool_use").map(({ id, name, text }) => ({ id, name, arguments: text || "{}" })),
      usage,
      ending: ENDINGS.get(stopReason) ?? "complete",
      replay: isSigned ? { api, json: JSON.stringify(this.#drafts.flatMap(toBlock)) } : undefined,
    };
  }
}

function toBlock({ type, text, signature, id, name }: Draft): Block | [] {
  switch (type) {
    case "text":
      return text.trim() ? { type, text } : [];
    case "thinking":
      return signature ? { type, thinking: text, signature } : [];
    case "redacted_thinking":
      return { type, data: text };
    case "tool_use":
      return { type, id, name, input: readArguments(text) ?? {} };
  }
}
