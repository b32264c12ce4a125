import { type Answer, checkPairs, type Dialect, demand, halves, sse, TOKENS } from "./dialect.js";
import { checkClaudeSchemas, type WithTools } from "./schemas.js";

export interface Block {
  type: string;
  text?: string;
  thinking?: string;
  signature?: string;
  id?: string;
  tool_use_id?: string;
}

export interface MessagesBody extends WithTools {
  max_tokens: number;
  messages: { role: string; content: Block[] }[];
  thinking?: { type: string; budget_tokens?: number };
  output_config?: { effort?: string };
  temperature?: number;
  service_tier?: string;
}

const ALL_EFFORTS = ["low", "medium", "high", "xhigh", "max"];

/** The first row that matches: the `thinking.type`s and efforts that a model takes. */
const MODELS: [RegExp, string[], string[]][] = [
  [/sonnet-5-5/, ["adaptive", "between_tools"], ALL_EFFORTS],
  [/opus-5-|fable|mythos/, ["adaptive"], ALL_EFFORTS],
  [/(opus|sonnet|haiku)-5|-4-[78]/, ["adaptive", "disabled"], ALL_EFFORTS],
  [/-4-6/, ["adaptive", "enabled", "disabled"], ["low", "medium", "high", "max"]],
  [/M3/, ["adaptive"], []],
  [/claude-3-[5h]|nova/, [], []],
  [/^/, ["enabled", "disabled"], []],
];

export function checkMessages(body: MessagesBody, model: string, sign: Answer["sign"]): boolean {
  const { messages, thinking, output_config: { effort } = {} } = body;
  const [, types = [], efforts = []] = MODELS.find(([pattern]) => pattern.test(model)) ?? [];
  const thinks = thinking ? thinking.type !== "disabled" : /M3|(opus|sonnet|haiku|fable)-5/.test(model);

  demand(
    !thinking || types.includes(thinking.type),
    `"thinking.type.${thinking?.type}" is not supported for this model`,
  );
  demand(!effort || efforts.includes(effort), `this model does not support effort level ${effort}`);
  demand(body.temperature === undefined || !(thinks || efforts.includes("xhigh")), "temperature is not supported here");
  demand((body.temperature ?? 0) <= 1 || !model.includes("claude"), "temperature: range: 0..1");
  demand(["auto", "standard_only", undefined].includes(body.service_tier), "service_tier: not a tier");
  if (thinking?.type === "enabled") {
    const { budget_tokens: budget = 0 } = thinking;
    demand(budget >= 1024 && budget < body.max_tokens, "budget_tokens must be at least 1024 and less than max_tokens");
    const asked = messages.findLastIndex(({ role, content }) => role === "user" && !content.some((b) => b.tool_use_id));
    const opening = messages[asked + 1]?.content[0]?.type ?? "thinking";
    demand(opening.endsWith("thinking"), `Expected \`thinking\` or \`redacted_thinking\`, but found \`${opening}\``);
  }

  for (const [i, { role, content }] of messages.entries()) {
    demand(role === (i % 2 === 0 ? "user" : "assistant") && content.length > 0, "roles must alternate, with content");
    for (const { type, text, thinking: thought = "", signature, id } of content) {
      demand(type !== "text" || text?.trim(), "text content blocks must contain non-whitespace text");
      demand(text?.isWellFormed() ?? true, "The request body is not valid JSON: no low surrogate in string");
      demand(type !== "tool_use" || /^[\w-]{1,64}$/.test(id ?? ""), "tool_use.id does not match the pattern");
      demand(type !== "thinking" || signature === sign(thought), "Invalid `signature` in `thinking` block");
    }
  }
  demand(messages.at(-1)?.role === "user", "the conversation must end with a user message");
  demand(!/M2/.test(model) || !JSON.stringify(messages).includes('"type":"image"'), "this model takes no images");

  const steps = messages.map(({ content }) => ({
    calls: content.flatMap(({ id }) => id ?? []),
    results: content.flatMap(({ tool_use_id }) => tool_use_id ?? []),
  }));
  const ids = steps.flatMap(({ calls }) => calls);
  demand(new Set(ids).size === ids.length, "tool_use ids must be unique");
  checkPairs(steps);
  return thinks;
}

export function checkCacheMarkers(body: unknown, marker: string): void {
  demand(JSON.stringify(body).split(`"${marker}":`).length - 1 <= 4, `at most 4 blocks may have ${marker}`);
}

/** `mark` is what each image has once in the JSON of a request, wherever it is nested. */
export function checkImageCount(body: unknown, mark: string, limit: number): void {
  demand(JSON.stringify(body).split(mark).length - 1 <= limit, `too many images: at most ${limit} are allowed`);
}

export function stopReason({ ending, calls, stopReason }: Answer, refusal: string): string {
  return stopReason ?? { complete: calls.length > 0 ? "tool_use" : "end_turn", length: "max_tokens", refusal }[ending];
}

export const anthropic: Dialect<MessagesBody> = {
  path: /\/v1\/messages$/,
  headers: { "content-type": "text/event-stream" },

  check(body, model, sign) {
    checkClaudeSchemas(body);
    demand(body.max_tokens > 0, "max_tokens: Field required");
    checkCacheMarkers(body, "cache_control");
    checkImageCount(body, '"type":"image"', 100);
    return checkMessages(body, model, sign);
  },

  stream(answer, { service_tier }) {
    const { model, text, reasoning, calls, sign } = answer;
    const event = (type: string, fields = {}) => sse({ type, ...fields }, type);
    const blocks: [object, object[]][] = [];
    if (reasoning) {
      const deltas = [
        { type: "thinking_delta", thinking: reasoning },
        { type: "signature_delta", signature: sign(reasoning) },
      ];
      blocks.push([{ type: "thinking", thinking: "", signature: "" }, deltas]);
    }
    if (text.length > 0) blocks.push([{ type: "text", text: "" }, text.map((text) => ({ type: "text_delta", text }))]);
    for (const { id, name, input } of calls) {
      const deltas = halves(input).map((partial_json) => ({ type: "input_json_delta", partial_json }));
      blocks.push([{ type: "tool_use", id, name, input: {} }, deltas]);
    }

    const usage = {
      input_tokens: TOKENS.input,
      output_tokens: 1,
      cache_read_input_tokens: TOKENS.cacheRead,
      cache_creation_input_tokens: TOKENS.cacheWrite,
      cache_creation: { ephemeral_1h_input_tokens: TOKENS.cacheWrite1h },
      service_tier: service_tier === "auto" ? "priority" : "standard",
    };
    return [
      event("message_start", { message: { model, role: "assistant", content: [], usage } }),
      ...blocks.flatMap(([content_block, deltas], index) => [
        event("content_block_start", { index, content_block }),
        ...deltas.map((delta) => event("content_block_delta", { index, delta })),
        event("content_block_stop", { index }),
      ]),
      event("message_delta", {
        delta: { stop_reason: stopReason(answer, "refusal") },
        usage: { output_tokens: TOKENS.text + TOKENS.reasoning },
      }),
      event("message_stop"),
    ];
  },

  fault: ({ code, message }) => sse({ type: "error", error: { type: code, message } }, "error"),
};
