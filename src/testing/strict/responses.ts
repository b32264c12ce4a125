import { checkPairs, type Dialect, demand, sse, TOKENS } from "./dialect.js";
import { checkOpenAiSchemas, type WithTools } from "./schemas.js";

interface Body extends WithTools {
  /** `response.create`, on a WebSocket. */
  type?: string;
  stream?: boolean;
  input: { type?: string; id?: string; call_id?: string; encrypted_content?: string }[];
  include?: string[];
  reasoning?: { effort: string };
  temperature?: number;
  service_tier?: string;
}

/** The first row that matches: the efforts that a model takes. */
const EFFORTS: [RegExp, string][] = [
  [/^gpt-4|-chat/, ""],
  [/^gpt-6-astra/, "low medium high xhigh max"],
  [/^gpt-5\.6/, "none low medium high xhigh max"],
  [/^gpt-5\.[2-5]-pro/, "medium high xhigh"],
  [/^gpt-5\.[2-5]-codex/, "low medium high xhigh"],
  [/^gpt-5\.[2-5]/, "none low medium high xhigh"],
  [/^o\d|codex/, "low medium high"],
  [/^gpt-5\.1/, "none low medium high"],
  [/^gpt-5/, "minimal low medium high"],
];

export const responses: Dialect<Body> = {
  path: /\/responses$/,
  headers: { "content-type": "text/event-stream" },

  check(body, model, sign) {
    const { type, stream, input, include, reasoning, temperature } = body;
    checkOpenAiSchemas(body);
    const efforts = EFFORTS.find(([pattern]) => pattern.test(model))?.[1] ?? "";
    const thinks = efforts !== "" && reasoning?.effort !== "none";
    demand(!reasoning || efforts.split(" ").includes(reasoning.effort), `Unsupported value: '${reasoning?.effort}'`);
    demand(efforts || !include, "Encrypted content is not supported with this model.");
    demand(!thinks || temperature === undefined, "Unsupported parameter: 'temperature'");
    demand(Boolean(type) !== Boolean(stream), "stream is for HTTP alone");

    const steps: Parameters<typeof checkPairs>[0] = [];
    for (const [i, { type, id = "", call_id, encrypted_content }] of input.entries()) {
      const previous = input[i - 1];
      if (type === "reasoning") {
        demand(encrypted_content === sign(id), `The encrypted content for item ${id} could not be verified.`);
        demand(input[i + 1]?.id, `Item '${id}' of type 'reasoning' was provided without its required following item.`);
      }
      demand(
        !id.endsWith("_after_rs") || previous?.type === "reasoning",
        `Item '${id}' lacks its required 'reasoning' item.`,
      );
      demand((call_id?.length ?? 0) <= 64, "call_id is too long");

      if (type === "function_call" && previous?.type === type) steps.at(-1)?.calls?.push(call_id);
      else
        steps.push({
          calls: type === "function_call" ? [call_id] : [],
          results: type === "function_call_output" ? [call_id] : [],
        });
    }
    checkPairs(steps);
    return thinks;
  },

  stream({ model, text, reasoning, calls, ending, sign }, body) {
    const event = eventFor(body);
    const frames = [event("created", { response: { model, status: "in_progress" } })];
    const addItem = (item: object, name = "", deltas: string[] = []) => {
      const id = `item_${body.input.length}_${frames.length}${reasoning && frames.length === 4 ? "_after_rs" : ""}`;
      const secret = name.startsWith("reasoning") && body.include ? sign(id) : undefined;
      frames.push(event("output_item.added", { item: { ...item, id } }));
      for (const delta of deltas) frames.push(event(`${name}.delta`, { delta }));
      frames.push(event("output_item.done", { item: { ...item, id, encrypted_content: secret } }));
    };

    if (reasoning)
      addItem({ type: "reasoning", summary: [{ type: "summary_text", text: reasoning }] }, "reasoning_summary_text", [
        reasoning,
      ]);
    const content =
      ending === "refusal" ? { type: "refusal", refusal: "No." } : { type: "output_text", text: text.join("") };
    if (text.length > 0 || ending === "refusal")
      addItem({ type: "message", role: "assistant", content: [content] }, "output_text", text);
    for (const { id, name, input } of calls)
      addItem({ type: "function_call", call_id: id, name, arguments: JSON.stringify(input) });

    const usage = {
      input_tokens: TOKENS.input + TOKENS.cacheRead + TOKENS.cacheWrite,
      input_tokens_details: { cached_tokens: TOKENS.cacheRead, cache_write_tokens: TOKENS.cacheWrite },
      output_tokens: TOKENS.text + TOKENS.reasoning,
    };
    const status = ending === "length" ? "incomplete" : "completed";
    return [
      ...frames,
      event(status, { response: { model, status, usage, service_tier: body.service_tier ?? "default" } }),
    ];
  },

  fault: (error, body) => eventFor(body)("failed", { response: { status: "failed", error } }),
};

const eventFor = (body: Body) => (name: string, fields: object) => {
  const data = { type: `response.${name}`, ...fields };
  return body.type ? JSON.stringify(data) : sse(data, data.type);
};
