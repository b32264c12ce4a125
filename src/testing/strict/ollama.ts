import { checkPairs, type Dialect, demand, TOKENS } from "./dialect.js";
import { checkOllamaSchemas, type WithTools } from "./schemas.js";

interface Body extends WithTools {
  messages: {
    images?: string[];
    tool_name?: string;
    tool_calls?: { function: { name: string; arguments: unknown } }[];
  }[];
  think?: boolean | string;
  truncate?: boolean;
}

/** A model's name decides what it can do. */
function describe(model: string) {
  const has = {
    tools: !/tinyllama/.test(model),
    thinking: /qwen3|gpt-oss|thinker/.test(model),
    vision: /vl|vision/.test(model),
  };
  return { has, window: /-8k/.test(model) ? 8192 : 131_072 };
}

/** The answer of `/api/show`. */
export function showOllamaModel(model: string) {
  const { has, window } = describe(model);
  const capabilities = ["completion", ...Object.entries(has).flatMap(([name, isThere]) => (isThere ? name : []))];
  return { capabilities, model_info: { "general.architecture": "llama", "llama.context_length": window } };
}

export const ollama: Dialect<Body> = {
  path: /\/api\/chat$/,
  headers: { "content-type": "application/x-ndjson" },

  check(body, model) {
    const { messages, think } = body;
    checkOllamaSchemas(body);
    const { has, window } = describe(model);
    demand(has.tools || !body.tools, `registry.ollama.ai/library/${model} does not support tools`);
    const fits = JSON.stringify(messages).length / 4 <= window;
    demand(fits || body.truncate !== false, "the input length exceeds the context length");
    demand([undefined, true, false, "low", "medium", "high"].includes(think), `invalid think value: ${think}`);
    demand(has.thinking || !think, `"${model}" does not support thinking`);
    demand(has.vision || !messages.some(({ images }) => images), "this model takes no images");
    for (const call of messages.flatMap(({ tool_calls = [] }) => tool_calls)) {
      demand(typeof call.function.arguments === "object", "cannot unmarshal a string into the arguments of a call");
    }
    checkPairs(
      messages.map(({ tool_calls, tool_name }) => ({
        calls: tool_calls?.map((call) => call.function.name),
        results: tool_name ? [tool_name] : [],
      })),
    );
    return has.thinking && think !== false;
  },

  stream({ model, text, reasoning, calls, ending }) {
    const line = (message: object, fields = {}) =>
      `${JSON.stringify({ model, message: { role: "assistant", content: "", ...message }, done: false, ...fields })}\n`;
    const counts = {
      prompt_eval_count: TOKENS.input + TOKENS.cacheRead,
      prompt_eval_cached_count: TOKENS.cacheRead,
      eval_count: TOKENS.text + TOKENS.reasoning,
    };
    return [
      ...(reasoning ? [line({ thinking: reasoning })] : []),
      ...text.map((content) => line({ content })),
      ...calls.map(({ name, input }) => line({ tool_calls: [{ function: { name, arguments: input } }] })),
      line({}, { done: true, done_reason: ending === "length" ? "length" : "stop", ...counts }),
    ];
  },

  fault: ({ message }) => `${JSON.stringify({ error: message })}\n`,
};
