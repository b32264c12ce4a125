import type { Env } from "../config/environment.js";
import { type ConfigFault, didYouMean } from "../config/faults.js";
import type { Config } from "../config/schema.js";
import { SECOND_MS } from "../runtime/time.js";
import { compatibleProfile } from "./profiles/compatible.js";
import type { CallModel, Endpoint, Model, ModelFacts, Provider } from "./provider.js";
import { runtimeOf, servingProvider } from "./runtimes/routing.js";
import { type ThinkingPolicy, withDefault } from "./thinking.js";
import { wireFor } from "./wire/index.js";

const DEFAULT_CONTEXT_WINDOW = 128_000;
const DEFAULT_SILENCE_LIMIT_S = 180;

export type ModelSections = Pick<Config, "models" | "agents" | "auth">;

export interface ThinkingQuery {
  provider: string;
  model: string;
  agentRuntime?: string;
  /** Facts to use over the configured ones. */
  catalog?: readonly (ModelFacts & { provider: string; id: string })[];
}

/** The models that configuration names, each merged from its provider's facts and the operator's. */
export class Models {
  /** What keeps a named model from being used. The bot does not start while there are any. */
  readonly faults: ConfigFault[] = [];
  readonly #config: ModelSections;
  readonly #env: Env;
  readonly #providers: Map<string, Provider>;
  readonly #connections = new Map<string, { endpoint: Endpoint; call: CallModel }>();
  readonly #byName = new Map<string, Model>();

  constructor(config: ModelSections, providers: readonly Provider[], env: Env) {
    this.#config = config;
    this.#env = env;
    const custom = Object.keys(config.models.providers).map((id): Provider => ({ id, api: "openai-completions" }));
    this.#providers = new Map([...custom, ...providers].map((provider) => [provider.id, provider]));

    for (const [provider, { models }] of Object.entries(config.models.providers)) {
      for (const { id } of models) this.require(`${provider}/${id}`, ["models", "providers", provider]);
    }
    for (const ref of Object.keys(config.agents.defaults.models)) {
      this.require(ref, ["agents", "defaults", "models", ref]);
    }
  }

  list(): Model[] {
    return [...new Set(this.#byName.values())];
  }

  /** By `provider/model` or alias, in any letter case. */
  find(name: string): Model | undefined {
    return this.#byName.get(name.toLowerCase());
  }

  /** Finds or adds the model that configuration names at `path`. If it cannot, it notes the fault. */
  require(name: string, path: ConfigFault["path"]): Model | undefined {
    const known = this.find(name);
    if (known) return known;

    const [providerId = "", ...rest] = name.split("/");
    const id = rest.join("/");
    const provider = this.#providers.get(providerId);
    if (id && provider) return this.#add(provider, id);

    const message = id
      ? `there is no provider "${providerId}".${didYouMean(providerId, this.#providers.keys())} ` +
        `Use one of ${[...this.#providers.keys()].join(", ")}, or describe it under models.providers.`
      : `"${name}" is neither a provider/model nor an alias.${didYouMean(name, this.#byName.keys())}`;
    this.faults.push({ path, message });
    return undefined;
  }

  thinkingPolicy({ provider, model, agentRuntime, catalog }: ThinkingQuery): ThinkingPolicy {
    agentRuntime ??= runtimeOf(this.#config, `${provider}/${model}`);
    const given = catalog?.find((entry) => entry.provider === provider && entry.id === model);
    const facts = mergeFacts(this.#facts(provider, model), given);
    const context = { provider, modelId: model, agentRuntime, reasoning: facts.reasoning, compat: facts.compat };
    return withDefault(
      this.#serving(provider, model, agentRuntime)?.resolveThinkingProfile?.(context) ?? compatibleProfile(facts),
    );
  }

  #add(provider: Provider, id: string): Model {
    const ref = `${provider.id}/${id}`;
    const facts = this.#facts(provider.id, id);
    const { alias, params = {} } = this.#config.agents.defaults.models[ref] ?? {};
    const serving = this.#serving(provider.id, id) ?? provider;
    const model: Model = {
      ...facts,
      ...this.#connect(serving),
      ref,
      provider: provider.id,
      id,
      alias,
      params,
      name: facts.name ?? id,
      contextWindow: facts.contextWindow ?? DEFAULT_CONTEXT_WINDOW,
      thinking: this.thinkingPolicy({ provider: provider.id, model: id }),
      hasFastRoute: serving.hasFastRoute?.(id) ?? false,
    };

    const rival = alias && this.find(alias);
    if (rival) {
      const path = ["agents", "defaults", "models", ref, "alias"];
      this.faults.push({ path, message: `"${alias}" already names ${rival.ref}.` });
    }
    for (const name of alias ? [ref, alias] : [ref]) this.#byName.set(name.toLowerCase(), model);
    return model;
  }

  #serving(provider: string, id: string, runtime: string = runtimeOf(this.#config, `${provider}/${id}`)) {
    return this.#providers.get(servingProvider(provider, runtime));
  }

  #facts(provider: string, id: string): ModelFacts {
    const configured = this.#config.models.providers[provider]?.models.find((model) => model.id === id);
    return mergeFacts(this.#serving(provider, id)?.describeModel?.(id), configured);
  }

  #connect(provider: Provider): { endpoint: Endpoint; call: CallModel } {
    const known = this.#connections.get(provider.id);
    if (known) return known;

    const configured = this.#config.models.providers[provider.id];
    const endpoint: Endpoint = {
      baseUrl: configured?.baseUrl ?? provider.baseUrl ?? "",
      apiKeys: this.#keysFor(provider),
      headers: configured?.headers ?? {},
      silenceLimitMs: (configured?.timeoutSeconds ?? DEFAULT_SILENCE_LIMIT_S) * SECOND_MS,
    };

    const path = ["models", "providers", provider.id];
    if (!endpoint.baseUrl && !provider.call) {
      this.faults.push({ path: [...path, "baseUrl"], message: "missing. Give the address of this provider's API." });
    }
    if (endpoint.apiKeys.length === 0 && provider.keyVariables && !configured?.baseUrl) {
      const message = `missing. Set it, or set ${provider.keyVariables.join(" or ")} in the environment or in .env.`;
      this.faults.push({ path: [...path, "apiKey"], message });
    }

    const call = provider.call ?? wireFor(configured?.api ?? provider.api ?? "openai-completions");
    this.#connections.set(provider.id, { endpoint, call });
    return { endpoint, call };
  }

  /** The environment counts only when configuration gives no key, so a stray variable is never charged. */
  #keysFor({ id, keyVariables = [] }: Provider): string[] {
    const profiles = Object.values(this.#config.auth.profiles).filter(({ provider }) => provider === id);
    const configured = [this.#config.models.providers[id]?.apiKey, ...profiles.map(({ key, token }) => key ?? token)];
    const keys = configured.some(Boolean) ? configured : keyVariables.map((name) => this.#env[name]);
    return keys.filter((key) => key !== undefined);
  }
}

function mergeFacts(base: ModelFacts = {}, over: ModelFacts = {}): ModelFacts {
  return { ...base, ...over, compat: { ...base.compat, ...over.compat } };
}
