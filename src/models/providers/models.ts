import { didYouMean } from "../../base/did-you-mean.js";
import type { Env } from "../../core/config/environment.js";
import type { ConfigFault } from "../../core/config/faults.js";
import type { Quote } from "../../core/provider/prices.js";
import type {
  Api,
  CallModel,
  Endpoint,
  Model,
  ModelFacts,
  Provider,
  ThinkingQuery,
} from "../../core/provider/provider.js";
import { type ThinkingPolicy, withDefault } from "../../core/provider/thinking.js";
import type { ModelsConfig } from "../config.js";
import { LayeredPrices } from "../prices/price-list.js";
import { resolveEndpoint } from "./endpoint.js";
import { effortWhenOff } from "./least-thinking.js";
import { mayBeLocal, serverAsker } from "./local-server.js";
import { API_PROFILES } from "./profiles/apis.js";
import { mergeFacts } from "./profiles/families.js";
import { runtimeOf, servingProvider } from "./runtimes/routing.js";
import type { ServerFacts } from "./server-facts.js";
import { wireFor } from "./wire/index.js";

const DEFAULT_CONTEXT_WINDOW = 128_000;

/** The models that configuration names, each merged from its provider's facts and the operator's. */
export class Models {
  /** What keeps a named model from being used. The bot does not start while there are any. */
  readonly faults: ConfigFault[] = [];
  readonly #config: ModelsConfig;
  readonly #env: Env;
  readonly #providers: Map<string, Provider>;
  readonly #connections = new Map<string, { endpoint: Endpoint; call: CallModel }>();
  readonly #byName = new Map<string, Model>();
  /** What local servers have said, by `provider/model`. */
  readonly #served = new Map<string, ModelFacts>();

  constructor(config: ModelsConfig, providers: readonly Provider[], env: Env) {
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
    this.faults.push({ path, message, ...(id && { kind: "unknown_name" }) });
    return undefined;
  }

  thinkingPolicy({ provider, model, agentRuntime, catalog }: ThinkingQuery): ThinkingPolicy {
    agentRuntime ??= runtimeOf(this.#config, `${provider}/${model}`);
    const given = catalog?.find((entry) => entry.provider === provider && entry.id === model);
    const facts = mergeFacts(this.#facts(provider, model), given);
    const context = { provider, modelId: model, agentRuntime, reasoning: facts.reasoning, compat: facts.compat };
    const own = this.#serving(provider, model, agentRuntime)?.resolveThinkingProfile?.(context);
    const profile = own ?? API_PROFILES[this.#api(provider)].resolveThinkingProfile(context);
    const configured = this.#config.agents.defaults.models[`${provider}/${model}`]?.params?.thinking;
    return withDefault({ ...profile, defaultLevel: configured ?? profile.defaultLevel });
  }

  #add(provider: Provider, id: string): Model {
    const ref = `${provider.id}/${id}`;
    const facts = this.#facts(provider.id, id);
    const { alias, params = {} } = this.#config.agents.defaults.models[ref] ?? {};
    const serving = this.#serving(provider.id, id) ?? provider;
    const connection = this.#connect(serving);
    const api = this.#api(provider.id);
    const fastRoute = serving.fastRoute?.({ modelId: id, api, baseUrl: connection.endpoint.baseUrl });
    const ownQuote = this.#localQuote(provider.id, id);
    const isListed = this.#config.models.pricing.enabled && connection.endpoint.isVendors;
    const prices = new LayeredPrices({
      provider: provider.id,
      modelId: id,
      fastModelId: fastRoute?.on?.modelId,
      local: (modelId) => (modelId === id ? ownQuote : this.#localQuote(provider.id, modelId)),
      listing: (modelId) => (isListed ? serving.priceListing?.(modelId) : undefined),
    });
    const model: Model = {
      ...facts,
      ...connection,
      api: serving.call ? undefined : api,
      fastRoute,
      prices,
      get cost() {
        return prices.quote()?.prices;
      },
      ref,
      provider: provider.id,
      id,
      alias,
      params,
      name: facts.name ?? id,
      contextWindow: facts.contextWindow ?? DEFAULT_CONTEXT_WINDOW,
      thinking: this.thinkingPolicy({ provider: provider.id, model: id }),
      effortWhenOff: () => effortWhenOff(model, runtimeOf(this.#config, ref)),
      hasFastRoute: serving.hasFastRoute?.(id) ?? fastRoute !== undefined,
    };
    if (mayBeLocal(model)) model.askServer = serverAsker(model, (facts) => this.#learn(model, facts));

    const rival = alias && this.find(alias);
    if (rival) {
      const path = ["agents", "defaults", "models", ref, "alias"];
      this.faults.push({ path, message: `"${alias}" already names ${rival.ref}.` });
    }
    for (const name of alias ? [ref, alias] : [ref]) this.#byName.set(name.toLowerCase(), model);
    return model;
  }

  /** A server's word goes over what is known of a family, and under the operator's, except that its window is a limit. */
  #learn(model: Model, { contextWindow: limit, reasoning, input, takesTools }: ServerFacts): void {
    const { ref, provider, id, api } = model;
    this.#served.set(ref, { ...(reasoning !== undefined && { reasoning }), ...(input && { input }) });
    const facts = this.#facts(provider, id);
    model.reasoning = facts.reasoning;
    model.input = facts.input;
    model.takesTools = takesTools ?? model.takesTools;
    model.thinking = this.thinkingPolicy({ provider, model: id });

    // Ollama sets memory aside for the window that it is sent, so its figure never raises ours.
    const ours = api === "ollama" ? facts.contextWindow : this.#configured(provider, id)?.contextWindow;
    if (limit) model.contextWindow = Math.min(limit, ours ?? limit);
  }

  #serving(provider: string, id: string, runtime: string = runtimeOf(this.#config, `${provider}/${id}`)) {
    return this.#providers.get(servingProvider(provider, runtime));
  }

  #facts(provider: string, id: string): ModelFacts {
    const family = API_PROFILES[this.#api(provider)].describeModel?.(id);
    const described = this.#serving(provider, id)?.describeModel?.(id);
    return mergeFacts(family, described, this.#served.get(`${provider}/${id}`), this.#configured(provider, id));
  }

  #configured(provider: string, id: string): ModelFacts | undefined {
    return this.#config.models.providers[provider]?.models.find((model) => model.id === id);
  }

  #localQuote(provider: string, id: string): Quote | undefined {
    const configured = this.#configured(provider, id)?.cost;
    if (configured) return { source: "configured", prices: configured };
    const prices = this.#serving(provider, id)?.describeModel?.(id).cost;
    return prices && { source: "provider", prices };
  }

  #api(provider: string): Api {
    return this.#config.models.providers[provider]?.api ?? this.#providers.get(provider)?.api ?? "openai-completions";
  }

  #connect(provider: Provider): { endpoint: Endpoint; call: CallModel } {
    const known = this.#connections.get(provider.id);
    if (known) return known;

    const api = this.#api(provider.id);
    const { endpoint, faults } = resolveEndpoint(provider, { api, config: this.#config, env: this.#env });
    const connection = { endpoint, call: provider.call ?? wireFor(api) };
    this.faults.push(...faults);
    this.#connections.set(provider.id, connection);
    return connection;
  }
}
