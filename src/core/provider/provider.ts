import type { PriceList, PriceListing, Prices } from "./prices.js";
import type { ProgramHost } from "./program-host.js";
import type { QuotaSource } from "./quota.js";
import type { ThinkingLevel, ThinkingPolicy, ThinkingProfile } from "./thinking.js";
import type { CallUsage } from "./usage.js";

export const APIS = [
  "openai-completions",
  "openai-responses",
  "anthropic-messages",
  "bedrock-converse-stream",
  "google-generative-ai",
  "ollama",
] as const;
export type Api = (typeof APIS)[number];

export const THINKING_FORMATS = ["openai", "openrouter", "deepseek", "zai", "moonshot", "qwen"] as const;
export type ThinkingFormat = (typeof THINKING_FORMATS)[number];

/** How a model departs from the usual ways of its API. */
export interface Compat {
  thinkingFormat?: ThinkingFormat;
  supportedReasoningEfforts?: string[];
  /** The effort to send for a level, where the two differ. */
  reasoningEffortMap?: Partial<Record<ThinkingLevel, string>>;
  /** Its thinking has no off switch. */
  alwaysThinks?: boolean;
  supportsTemperature?: boolean;
  /** For a Chat Completions gateway that passes Anthropic's cache markers on. */
  cacheControlFormat?: "anthropic";
  maxTokensField?: "max_tokens" | "max_completion_tokens";
  supportsUsageInStreaming?: boolean;
}

/** What is known of a model, from its provider and then from configuration. */
export interface ModelFacts {
  name?: string;
  reasoning?: boolean;
  /** Without `image`, the model is told that there was one, and is not sent it. */
  input?: ("text" | "image")[];
  /** `false` if it cannot call tools. It then chats without them. */
  takesTools?: boolean;
  contextWindow?: number;
  maxTokens?: number;
  cost?: Prices;
  /** The longest `cacheRetention` that it honours, where that does not follow from its API. */
  longestCache?: ModelParams["cacheRetention"];
  compat?: Compat;
}

export interface ThinkingContext extends Pick<ModelFacts, "reasoning" | "compat"> {
  provider: string;
  modelId: string;
  agentRuntime: string;
}

/** Names a model whose thinking levels a plugin wants to know. */
export interface ThinkingQuery {
  provider: string;
  model: string;
  agentRuntime?: string;
  /** Facts to use over the configured ones. */
  catalog?: readonly (ModelFacts & { provider: string; id: string })[];
}

/** What fast mode changes in a request while it is on, and while it is off by someone's choice. */
export type FastRoute = Partial<Record<"on" | "off", { serviceTier?: string; modelId?: string }>>;

/** A source of models. Most are data: an API, an address, and what the vendor's models can do. */
export interface Provider {
  /** The part before the slash in `provider/model`. */
  id: string;
  api?: Api;
  baseUrl?: string;
  /** The environment variables that usually hold the key. If any is listed, the provider requires a key. */
  keyVariables?: readonly string[];
  /** The provider has another way to authenticate, or needs none, so `keyVariables` may all be unset. */
  isKeyOptional?: boolean;
  /** Facts for a model id. They override those known of its family, and configuration overrides both. */
  describeModel?(modelId: string): ModelFacts;
  /** Without one, or when it returns nothing, the levels follow from `reasoning` and `compat`. */
  resolveThinkingProfile?(context: ThinkingContext): ThinkingProfile | undefined;
  fastRoute?(target: { modelId: string; api: Api; baseUrl: string }): FastRoute | undefined;
  /** Whether fast mode changes anything, for a provider whose own `call` acts on it. */
  hasFastRoute?(modelId: string): boolean;
  /** Where a model's public price is listed. It is not used while the provider has a `baseUrl` elsewhere. */
  priceListing?(modelId: string): PriceListing | undefined;
  /** What is left of the plan, for `natter status --usage`. */
  quota?: QuotaSource;
  /** Answers requests itself, in place of an `api`. */
  call?: CallModel;
}

/** Declares a source of models: an `api` with a `baseUrl`, or a `call` of your own. */
export function defineProvider(provider: Provider): Provider {
  return provider;
}

export interface Endpoint {
  baseUrl: string;
  /** The server is the vendor's own, so its public prices hold. */
  isVendors: boolean;
  /** Tried in order. Empty for a server that needs no key. */
  apiKeys: readonly string[];
  /** Extra request headers, with lower-case names. */
  headers: Readonly<Record<string, string>>;
  /** How long the server may send nothing before the call counts as cut. */
  silenceLimitMs: number;
  /** The limit on silence while the model may be thinking. */
  thinkingLimitMs: number;
  aws?: AwsAccess;
}

export interface AwsAccess {
  region: string;
  profile?: string;
  /** Without these, the AWS credential chain finds some. */
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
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
  /** For a model that cannot stop thinking, the effort that `off` comes to. `default` is the model's own choice. */
  effortWhenOff?(): string | undefined;
  hasFastRoute: boolean;
  fastRoute?: FastRoute;
  /** The best prices known now. Reading them may load the bundled table. */
  readonly cost?: Prices;
  prices: PriceList;
  /** Absent when the provider answers requests itself. */
  api?: Api;
  params: ModelParams;
  endpoint: Endpoint;
  call: CallModel;
  /**
   * For a model that may be on a local server: brings its window and abilities in line with what that server says.
   * It never rejects. `warn` gets what the operator should know, once.
   */
  askServer?(warn: (text: string) => void): Promise<void>;
}

export interface ModelParams {
  /** The default level. */
  thinking?: ThinkingLevel;
  fastMode?: "auto" | "on" | "off";
  fastAutoOnSeconds?: number;
  serviceTier?: string;
  cacheRetention?: "none" | "short" | "long";
  /** For the Responses API. */
  transport?: "sse" | "websocket";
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

/** A reply in its API's own form, signatures and all, for handing back unchanged. */
export interface Replay {
  api: Api;
  json: string;
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  toolCalls: ToolCall[];
  /** The `provider/model` that wrote it. */
  model?: string;
  /** Present only for the provider that wrote it. */
  reasoning?: string;
  /** Sent only to the model that wrote it. */
  replay?: Replay;
}

export type Message =
  | { role: "user"; text: string; images?: Image[] }
  | AssistantMessage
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
  /** Only for a model that an installed program runs. */
  host?: ProgramHost;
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
  /** Call this for everything that arrives, with or without text. An empty delta counts as silence. */
  onDelta(delta: Delta): void;
}

export interface Delta {
  text?: string;
  reasoning?: string;
  /** The reply has advanced in a way that has no words to show, such as a piece of a tool call. */
  isProgress?: boolean;
  /** The model is at work on something that is slow to show, so a silence may follow. */
  isThinking?: boolean;
}

export interface ModelReply {
  text: string;
  reasoning: string;
  toolCalls: ToolCall[];
  usage: CallUsage | undefined;
  replay?: Replay;
  ending: "complete" | "length" | "refusal";
}

/** Makes one attempt. Rejects with a `ModelFailure`; retries and fallbacks are the caller's job. */
export type CallModel = (request: ModelRequest) => Promise<ModelReply>;
