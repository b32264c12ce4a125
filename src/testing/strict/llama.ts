// llama.cpp's server. It speaks other vendors' APIs, so this holds only what it adds to them.

import { demand } from "./dialect.js";
import { checkLlamaSchemas, type WithTools } from "./schemas.js";

/** A base URL that starts with this path gets llama.cpp's ways. */
export const LLAMA_PATH = "/llama.cpp";

/** What it says of itself, by path. */
export const LLAMA_PAGES: Record<string, object> = {
  [`${LLAMA_PATH}/v1/models`]: {
    data: [{ id: "model.gguf", owned_by: "llamacpp", meta: { n_ctx: 8192, n_ctx_train: 40_960 } }],
  },
  [`${LLAMA_PATH}/props`]: { chat_template_caps: { supports_tools: true }, modalities: { vision: false } },
};

export function checkLlama(body: WithTools & { input?: { type?: string; role?: string }[] }): void {
  checkLlamaSchemas(body);
  for (const { type, role } of body.input ?? [])
    demand(type || role !== "assistant", "Cannot determine type of 'item'");
}
