import { checkCacheMarkers } from "./anthropic.js";
import { type Answer, checkPairs, type Dialect, demand, halves, sse, TOKENS } from "./dialect.js";
import { checkOpenAiSchemas, type WithTools } from "./schemas.js";

interface Body extends WithTools {
  messages: {
    role: string;
    content: string | { type: string }[] | null;
    tool_calls?: { id: string }[];
    tool_call_id?: string;
    reasoning_content?: string;
    reasoning_details?: { text: string; signature?: string }[];
  }[];
  thinking?: { type: string };
  reasoning?: { effort: string };
  reasoning_effort?: string;
}

/** The first row that matches: the values of `reasoning_effort` that a model takes. Only OpenRouter's ids have a slash. */
const EFFORTS: [RegExp, string[]][] = [
  [/\/|kimi-k2/, []],
  [/deepseek-flash/, ["low", "high", "max"]],
  [/deepseek|glm-5\.2/, ["high", "max"]],
  [/glm-5\.3|kimi-k3/, ["low", "high", "max"]],
  [/glm/, []],
  [/^/, ["minimal", "low", "medium", "high"]],
];

export const chat: Dialect<Body> = {
  path: /\/chat\/completions$/,
  headers: { "content-type": "text/event-stream" },

  check(body, model, sign) {
    checkOpenAiSchemas(body);
    const { messages, thinking, reasoning, reasoning_effort: effort } = body;
    const isOff = thinking?.type === "disabled" || reasoning?.effort === "none";
    const efforts = EFFORTS.find(([pattern]) => pattern.test(model))?.[1] ?? [];
    demand(!effort || (efforts.includes(effort) && !isOff), `reasoning_effort ${effort} is not supported`);
    demand(
      !isOff || !/k2\.7-code|glm-5\.3|gemini-3|openai\/o3|grok/.test(model),
      "Reasoning is mandatory for this endpoint",
    );
    checkCacheMarkers(body, "cache_control");

    for (const { role, content, tool_calls, reasoning_content, reasoning_details = [] } of messages) {
      const hasImage = Array.isArray(content) && content.some(({ type }) => type === "image_url");
      demand(content || tool_calls, "a message is empty");
      demand(!hasImage || (role === "user" && !/deepseek-v4|glm-[\d.]+$/.test(model)), "unknown variant `image_url`");
      demand(
        !tool_calls || isOff || !/^(deepseek-|kimi)/.test(model) || reasoning_content,
        "reasoning_content is missing",
      );
      for (const { text, signature } of reasoning_details) demand(signature === sign(text), "Invalid signature");
    }
    checkPairs(
      messages.map(({ tool_calls, tool_call_id }) => ({
        calls: tool_calls?.map(({ id }) => id),
        results: tool_call_id ? [tool_call_id] : [],
      })),
    );
    return !isOff;
  },

  stream({ model, text, reasoning, calls, ending, stopReason, sign }) {
    const chunk = (delta: object, finish_reason?: string) =>
      sse({ model, choices: [{ index: 0, delta, finish_reason }] });
    const endings = { complete: calls.length > 0 ? "tool_calls" : "stop", length: "length", refusal: "content_filter" };
    const usage = {
      prompt_tokens: TOKENS.input + TOKENS.cacheRead,
      prompt_cache_hit_tokens: TOKENS.cacheRead,
      completion_tokens: TOKENS.text + TOKENS.reasoning,
    };
    return [
      ...(reasoning ? thoughtsOf(model, reasoning, sign).map((delta) => chunk(delta)) : []),
      ...text.map((content) => chunk({ content })),
      ...calls.flatMap(({ id, name, input }, index) => [
        // Kimi's ids repeat from reply to reply, and hold characters that Anthropic refuses.
        chunk({
          tool_calls: [{ index, id: model.includes("kimi") ? `functions.${name}:${index}` : id, function: { name } }],
        }),
        ...halves(input).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
      chunk({}, stopReason ?? endings[ending]),
      `${sse({ model, choices: [], usage })}data: [DONE]\n\n`,
    ];
  },

  fault: (error) => sse({ error }),
};

/** The deltas that carry reasoning: in Mistral's way, in OpenRouter's, or in DeepSeek's, which most others follow. */
function thoughtsOf(model: string, text: string, sign: Answer["sign"]): object[] {
  if (model.startsWith("magistral")) return [{ content: [{ type: "thinking", thinking: [{ type: "text", text }] }] }];
  if (!model.includes("/")) return [{ reasoning_content: text }];
  const detail = (fields: object) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
  return [{ reasoning: text, ...detail({ text }) }, detail({ signature: sign(text) })];
}
