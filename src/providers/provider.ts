import type { Prices, Usage } from "../usage/usage.js";
import type { ThinkingLevel, ThinkingPolicy, ThinkingProfile } from "./thinking.js";

export const APIS = ["openai-completions"] as const;
export type Api = (typeof APIS)[number];

export const THINKING_FORMATS = ["openai", "openrouter", "deepseek", "zai", "moonshot", "qwen"] as const;
export type ThinkingFormat = (typeof THINKING_FORMATS)[number];

/** How an OpenAI-compatible endpoint departs from OpenAI's own. */
export interface Compat {
  thinkingFormat?: ThinkingFormat;
  supportedReasoningEfforts?: string[];
  maxTokensField?: "max_tokens" | "max_completion_tokens";
  supportsUsageInStreaming?: boolean;
}

/** What is known of a model, from its provider and then from configuration. */
export interface ModelFacts {
  name?: string;
  reasoning?: boolean;
  input?: ("text" | "image")[];
  contextWindow?: number;
  maxTokens?: number;
  cost?: Prices;
  compat?: Compat;
}

export interface ThinkingContext extends Pick<ModelFacts, "reasoning" | "compat"> {
  provider: string;
  modelId: string;
  agentRuntime: string;
}

/** A source of models. Most are data: an API, an address, and what the vendor's models can do. */
export interface Provider {
  /** The part before the slash in `provider/model`. */
  id: string;
  api?: Api;
  baseUrl?: string;
  /** The environment variables that usually hold the key. With any, the provider cannot be used without a key. */
  keyVariables?: readonly string[];
  /** Facts for a model id. Configuration overrides them. */
  describeModel?(modelId: string): ModelFacts;
  /** Without one, or when it returns nothing, the levels follow from `reasoning` and `compat`. */
  resolveThinkingProfile?(context: ThinkingContext): ThinkingProfile | undefined;
  /** Whether fast mode changes anything for this model. */
  hasFastRoute?(modelId: string): boolean;
  /** Answers requests itself, in place of an `api`. */
  call?: CallModel;
}

export function defineProvider(provider: Provider): Provider {
  return provider;
}

export interface Endpoint {
  baseUrl: string;
  /** Tried in order. Empty for a server that needs no key. */
  apiKeys: readonly string[];
  headers: Readonly<Record<string, string>>;
  /** How long the server may send nothing before the call counts as cut. */
  silenceLimitMs: number;
}

/** A model that is ready to call. */
export interface Model extends ModelFacts {
  /** `provider/model` */
  ref: string;
  provider: string;
  id: string;
  name: string;
  alias?: string;
  contextWindow: number;
  thinking: ThinkingPolicy;
  hasFastRoute: boolean;
  params: ModelParams;
  endpoint: Endpoint;
  call: CallModel;
}

export interface ModelParams {
  fastMode?: "auto" | "on" | "off";
  fastAutoOnSeconds?: number;
  serviceTier?: string;
  cacheRetention?: "none" | "short" | "long";
  temperature?: number;
  maxTokens?: number;
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON as the model wrote it, which may not parse. */
  arguments: string;
}

/** An image in the attachment store, already scaled and upright. */
export interface Image {
  name: string;
  mediaType: "image/jpeg" | "image/png";
}

export type Message =
  | { role: "user"; text: string; images?: Image[] }
  /** `reasoning` is present only for the provider that wrote it. */
  | { role: "assistant"; text: string; reasoning?: string; toolCalls: ToolCall[] }
  | { role: "tool"; callId: string; name: string; text: string; failed: boolean; images?: Image[] };

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema */
  parameters: Record<string, unknown>;
}

export interface Prompt {
  system: string;
  messages: Message[];
  tools: ToolSpec[];
}

export interface ModelRequest extends Prompt {
  model: Model;
  params: ModelParams;
  apiKey: string | undefined;
  /** Always one of the model's own levels. */
  thinking: ThinkingLevel;
  /** `undefined` when nobody has asked for or against fast mode. */
  fast: boolean | undefined;
  signal: AbortSignal;
  /** An image's bytes in base64, or `undefined` if its file is gone. */
  loadImage(image: Image): string | undefined;
  /** Call this for everything that arrives, with or without text: it shows that the server is alive. */
  onDelta(delta: { text?: string; reasoning?: string }): void;
}

export interface ModelReply {
  text: string;
  reasoning: string;
  toolCalls: ToolCall[];
  usage: Usage | undefined;
  ending: "complete" | "length" | "refusal";
}

/** Makes one attempt. Rejects with a `ModelFailure`; retries and fallbacks are the caller's job. */
export type CallModel = (request: ModelRequest) => Promise<ModelReply>;
