import type { Logger } from "../../base/logging/logger.js";
import type { Registry } from "../../core/plugin/registry.js";
import type { ModelFacts } from "../../core/provider/provider.js";
import type { Space } from "../../core/tool/context.js";
import type { Memory } from "../../core/tool/memory.js";
import type { Store } from "../../storage/backend.js";
import type { AgentConfig } from "../config.js";
import { reportBrokenSkills, reportGarbled } from "../context/faults.js";
import { loadSkills, NO_SKILLS, SKILLS_FOLDER, type Skills } from "../context/skills.js";
import { systemPrompt } from "../context/system-prompt.js";
import type { KnowledgeIndexes } from "../knowledge/indexes.js";
import { memoryOf } from "../memory/memory.js";
import { GuestSpace } from "../space/guest-space.js";
import { NOTES_FOLDER } from "../space/note-files.js";
import { FolderSpace } from "../space/space.js";
import {
  CHECKLIST,
  MEMORY_FILE,
  openFolder,
  readWorkspaceFiles,
  type WorkspaceFile,
} from "../space/workspace-files.js";
import { offeredTools } from "../tools/offer.js";
import type { Audience } from "../tools/run/index.js";
import { Toolbox } from "../tools/toolbox.js";
import type { Agent } from "./agents.js";

/** What a model has around it in one conversation, besides the history. */
export interface AgentResources {
  /** The system prompt for Natter's own tool loop. */
  system: string;
  /** The same for a model that cannot call tools. */
  systemWithoutTools(): string;
  /** The same for an installed program, which has tools of its own. */
  programSystem(runtime: string): string;
  files: WorkspaceFile[];
  skills: Skills;
  memory: Memory;
  space: Space;
  /** The same space, in which a change to what enters the prompt meets `refuse`. */
  guardedSpace(refuse?: () => never): GuestSpace;
  toolbox: Toolbox;
}

interface ResourceQuery {
  agent: Agent;
  channelId: string;
  space: string | null;
  /** Leaves out the skills, and every workspace file but HEARTBEAT.md, which even a private space may then read. */
  checklistOnly?: boolean;
  /** Offers the tools that `/elevated` governs. */
  isElevated?: boolean;
  /** Offers these too, though the space is a private one. */
  extraTools?: readonly string[];
  /** Keeps the files that enter the prompt from being changed. */
  isGuestInGroup?: boolean;
  /** Without it, the sandbox is not offered. */
  audience?: Audience;
}

interface Needs {
  config: AgentConfig;
  timeZone: string;
  registry: Registry;
  stateDir: string;
  /** Without it, the knowledge folders can be read and not searched. */
  knowledge?: KnowledgeIndexes;
  settingsFiles?: readonly string[];
  log?: Logger;
  store?: Store;
  /** Whether other processes use the same store. */
  shared?: boolean;
}

export function loadResources(
  { config, registry, stateDir, settingsFiles, timeZone, knowledge, log, store, shared }: Needs,
  { agent, channelId, space: name, checklistOnly, isElevated, extraTools, isGuestInGroup, audience }: ResourceQuery,
): AgentResources {
  const { bootstrapMaxChars: perFileChars, bootstrapTotalMaxChars: totalChars } = config.agents.defaults;
  const spaceOptions = {
    name,
    workspace: agent.workspace,
    stateDir,
    settingsFiles,
    alsoShared: checklistOnly ? [CHECKLIST] : [],
    mounts: agent.knowledge,
    sharedStore: shared ? store : undefined,
  };
  const space = new (isGuestInGroup ? GuestSpace : FolderSpace)(spaceOptions);
  const workspace = openFolder(agent.workspace);
  const own = space.isWorkspace ? workspace : openFolder(space.root);
  const files = readWorkspaceFiles(space, { workspace, own }, { perFileChars, totalChars, checklistOnly });

  const toolbox = new Toolbox(offeredTools({ config, registry }, agent, { space, extraTools, isElevated, audience }));
  const tools = toolbox.specs.map(({ name }) => name);

  const hasSkills = !checklistOnly && workspace.names.includes(SKILLS_FOLDER);
  const installed = hasSkills ? loadSkills(space, agent.workspace, agent.maxSkillsPromptChars) : NO_SKILLS;
  if (log) reportBrokenSkills(log, agent.workspace, installed);
  if (log && space.isWorkspace) reportGarbled(log, agent.workspace, files, installed);
  // Without `read` the model could not open one.
  const skills = tools.includes("read") ? installed : NO_SKILLS;

  const hasNotes =
    own.names.includes(NOTES_FOLDER) ||
    files.some(({ name, raw, injectedChars }) => name === MEMORY_FILE && injectedChars < raw.length);

  const facts = { timeZone, isSharedStore: shared, agent, channelId, isWorkspace: space.isWorkspace, tools, files };
  return {
    system: systemPrompt({ ...facts, skills, runtime: "embedded" }),
    systemWithoutTools: () => systemPrompt({ ...facts, tools: [], skills: NO_SKILLS, runtime: "embedded" }),
    programSystem: (runtime) => systemPrompt({ ...facts, skills: installed, runtime }),
    files,
    skills,
    memory: memoryOf(space, { hasNotes, limits: agent.memoryGet }, knowledge?.searchesOf(agent.knowledge)),
    space,
    guardedSpace: (refuse) => new GuestSpace(spaceOptions, refuse),
    toolbox,
  };
}

/** The prompt that a model gets, whichever runtime serves it. */
export function systemFor(resources: AgentResources, runtime: string, { takesTools = true }: ModelFacts): string {
  if (runtime !== "embedded") return resources.programSystem(runtime);
  return takesTools ? resources.system : resources.systemWithoutTools();
}
