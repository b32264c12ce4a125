import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { didYouMean } from "../../base/did-you-mean.js";
import { SECOND_MS } from "../../base/time.js";
import type { ConfigFault } from "../../core/config/faults.js";
import type { ToolFilter } from "../../core/config/tool-filter.js";
import type { AgentProfile } from "../../core/directive.js";
import type { Model } from "../../core/provider/provider.js";
import type { Models } from "../../models/providers/models.js";
import type { AgentConfig } from "../config.js";
import { type Heartbeat, heartbeatOf } from "../heartbeat.js";
import { KnowledgeFolder, type PrivateLocations } from "../knowledge/folder.js";

const DEFAULT_AGENT_ID = "main";
const DEFAULT_TURN_LIMIT_S = 600;
const DEFAULT_MAX_STEPS = 30;
const DEFAULT_SKILLS_PROMPT_CHARS = 8000;
const DEFAULT_CONTEXT_LIMITS = { memoryGetMaxChars: 12_000, memoryGetDefaultLines: 120, postCompactionMaxChars: 1800 };

type Entry = AgentConfig["agents"]["list"][number];

/** An entry of `agents.list`, merged over `agents.defaults`. */
export interface Agent extends AgentProfile {
  fallbacks: Model[];
  workspace: string;
  knowledge: readonly KnowledgeFolder[];
  toolProgressDetail: "explain" | "raw";
  tools: Entry["tools"];
  /** What the group or the topic adds, where the agent is at work in one. */
  placePrompt?: string;
  placeTools?: readonly ToolFilter[];
  toolResultMaxChars: number | undefined;
  memoryGet: { maxChars: number; defaultLines: number };
  postCompactionMaxChars: number;
  maxSkillsPromptChars: number;
  turnLimitMs: number;
  maxSteps: number;
  /** `undefined` for an agent that does not beat. */
  heartbeat: Heartbeat | undefined;
}

export interface Agents {
  default: Agent;
  byId: ReadonlyMap<string, Agent>;
}

interface ResolveOptions {
  models: Models;
  stateDir: string;
  home: string;
  /** Not asked until the agents are resolved, as it names their workspaces. */
  privateLocations(): PrivateLocations;
  lastResort: string;
}

/** `lastResort` names the model for a configuration that has none at all. Faults in model names go to `models`. */
export function resolveAgents(
  { agents: { defaults, list }, skills }: Pick<AgentConfig, "agents" | "skills">,
  { models, stateDir, home, privateLocations, lastResort }: ResolveOptions,
): Agents | undefined {
  const entries: Entry[] = list.length > 0 ? list : [{ id: DEFAULT_AGENT_ID }];
  const defaultEntry = entries.find((entry) => entry.default) ?? entries[0];
  const byId = new Map<string, Agent>();
  const folderAt = (path: string) => resolve(home, path.replace(/^~(?=$|[\\/])/, homedir));

  for (const [index, entry] of entries.entries()) {
    const choice = entry.model ?? defaults.model ?? models.list()[0]?.ref ?? lastResort;
    const path = entry.model ? ["agents", "list", index, "model"] : ["agents", "defaults", "model"];
    const { primary, fallbacks = [] } = typeof choice === "string" ? { primary: choice } : choice;
    const model = models.require(primary, typeof choice === "string" ? path : [...path, "primary"]);
    const others = fallbacks.flatMap((name, i) => models.require(name, [...path, "fallbacks", i]) ?? []);
    if (!model) continue;

    const merged = { ...defaults, ...entry };
    const limits = { ...DEFAULT_CONTEXT_LIMITS, ...defaults.contextLimits, ...entry.contextLimits };
    const ownWorkspace = join(stateDir, entry === defaultEntry ? "workspace" : `workspace-${entry.id}`);
    byId.set(entry.id, {
      id: entry.id,
      name: entry.name ?? "Natter",
      model,
      fallbacks: others,
      params: entry.params ?? {},
      workspace: folderAt(merged.workspace ?? ownWorkspace),
      knowledge: (merged.knowledge ?? []).map((path) => new KnowledgeFolder(folderAt(path), privateLocations)),
      thinkingDefault: merged.thinkingDefault,
      fastModeDefault: merged.fastModeDefault,
      verboseDefault: merged.verboseDefault,
      reasoningDefault: merged.reasoningDefault,
      toolProgressDetail: merged.toolProgressDetail ?? "explain",
      tools: entry.tools,
      toolResultMaxChars: limits.toolResultMaxChars,
      memoryGet: { maxChars: limits.memoryGetMaxChars, defaultLines: limits.memoryGetDefaultLines },
      postCompactionMaxChars: limits.postCompactionMaxChars,
      maxSkillsPromptChars:
        merged.skillsLimits?.maxSkillsPromptChars ?? skills.limits.maxSkillsPromptChars ?? DEFAULT_SKILLS_PROMPT_CHARS,
      turnLimitMs: (merged.timeoutSeconds ?? DEFAULT_TURN_LIMIT_S) * SECOND_MS,
      maxSteps: merged.maxSteps ?? DEFAULT_MAX_STEPS,
      heartbeat: heartbeatOf(entry, { defaults, list }, { isDefault: entry === defaultEntry, models }),
    });
  }

  const defaultAgent = defaultEntry && byId.get(defaultEntry.id);
  return defaultAgent && { default: defaultAgent, byId };
}

export function agentFaults({ agents: { list }, bindings }: Pick<AgentConfig, "agents" | "bindings">): ConfigFault[] {
  const faults: ConfigFault[] = [];
  const ids = list.length > 0 ? list.map(({ id }) => id) : [DEFAULT_AGENT_ID];

  for (const [i, entry] of list.entries()) {
    if (ids.indexOf(entry.id) < i) {
      faults.push({ path: ["agents", "list", i, "id"], message: `"${entry.id}" is used twice.` });
    }
    if (entry.default && list.findIndex((other) => other.default) < i) {
      faults.push({ path: ["agents", "list", i, "default"], message: "only one agent can be the default." });
    }
  }
  for (const [i, { agentId }] of bindings.entries()) {
    if (ids.includes(agentId)) continue;
    const message = `there is no agent "${agentId}" in agents.list.${didYouMean(agentId, ids)}`;
    faults.push({ path: ["bindings", i, "agentId"], kind: "unknown_name", message });
  }
  return faults;
}
