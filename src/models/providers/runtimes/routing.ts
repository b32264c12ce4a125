import type { ConfigFault } from "../../../core/config/faults.js";
import type { ModelsConfig, ProgramId } from "../../config.js";

const CODEX_PROVIDER = "openai-codex";

const PROGRAM_OF_PROVIDER = new Map<string, ProgramId>([
  ["claude-cli", "claude-cli"],
  ["google-gemini-cli", "google-gemini-cli"],
  [CODEX_PROVIDER, "codex"],
]);

const providerOf = (ref: string) => ref.slice(0, ref.indexOf("/"));

/** What runs the tool loop for a `provider/model`: Natter itself, or a program. */
export function runtimeOf({ agents }: Pick<ModelsConfig, "agents">, ref: string): ProgramId | "embedded" {
  return PROGRAM_OF_PROVIDER.get(providerOf(ref)) ?? agents.defaults.models[ref]?.agentRuntime ?? "embedded";
}

/** The provider whose levels, facts and calls serve a model. On Codex, an `openai` model needs no key of Natter's. */
export function servingProvider(provider: string, runtime: string): string {
  return provider === "openai" && runtime === "codex" ? CODEX_PROVIDER : provider;
}

export function runtimeFaults({ agents }: Pick<ModelsConfig, "agents">): ConfigFault[] {
  return Object.entries(agents.defaults.models).flatMap(([ref, { agentRuntime }]) => {
    const provider = providerOf(ref);
    if (!agentRuntime) return [];
    if (agentRuntime === (PROGRAM_OF_PROVIDER.get(servingProvider(provider, agentRuntime)) ?? "embedded")) return [];

    const message = `${provider} models cannot run on "${agentRuntime}". Only an openai model has a choice of runtime.`;
    return [{ path: ["agents", "defaults", "models", ref, "agentRuntime"], message }];
  });
}
