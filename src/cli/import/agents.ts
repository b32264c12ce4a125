import { isObject, objectOr, valueAt } from "../../core/config/tree.js";
import { type ExtraPath, extraPathsOf, knowledgeFolder } from "./knowledge.js";
import { locate } from "./locate.js";
import { type Note, noteEach, type Section, sectionsIn, unlessEmpty } from "./notes.js";
import { gatherSkills } from "./skills.js";
import type { Source } from "./source.js";
import { convertTools, type ToolContext } from "./tools.js";
import type { Workspace } from "./workspaces.js";

export interface ConvertedAgents {
  agents: Section;
  /** By the name that the copy gets. */
  workspaces: Map<string, Workspace>;
}

export function convertAgents(source: Source, context: ToolContext, note: Note): ConvertedAgents {
  const { folder, settings, stored } = source;
  const { defaults: writtenDefaults, list, entries, ...rest } = objectOr(settings.agents);
  const { systemAgent, heartbeat, ...general } = objectOr(writtenDefaults);
  const { workspace: shared, cliBackends, skills, sandbox, memorySearch, ...defaults } = general;
  noteEach({ cliBackends }, ["agents", "defaults"], note, "Natter starts these programs with arguments of its own.");
  if (defaults.elevatedDefault === "full") {
    defaults.elevatedDefault = "ask";
    note(["agents", "defaults", "elevatedDefault"], 'now "ask", as "full" would run every owner\'s commands unasked.');
  }

  defaults.models = unlessEmpty({ ...modelsOfChats(settings), ...objectOr(defaults.models) });

  const keyed = Object.entries(objectOr(entries)).map(([id, entry]): Section => ({ id, ...objectOr(entry) }));
  const all = [...keyed, ...sectionsIn(list)];
  const main = all.find((entry) => entry.default === true) ?? all[0];

  const { agentId: beatingId, ...sharedHeartbeat } = objectOr(heartbeat);
  defaults.heartbeat = unlessEmpty(sharedHeartbeat);
  const leading = all.find(({ id }) => id === objectOr(systemAgent).agentId);
  const isBeatShared = all.length > 1 && !all.some((entry) => entry.heartbeat);
  if (isBeatShared && heartbeat && !beatingId)
    note(["agents", "defaults", "heartbeat"], "only the default agent beats now. Give another a heartbeat of its own.");

  const workspaces = new Map<string, Workspace>();
  const copyOf = (agent: Section, path: unknown, name: string) => {
    const [from, agentId] = [locate(String(path), folder), String(agent.id ?? "main")];
    const [known] = [...workspaces].find(([, workspace]) => workspace.from === from) ?? [];
    if (known && agent.skills) note(["skills"], `${agentId} has the skills of the agent whose workspace it shares.`);
    if (known) return known;

    const gathered = gatherSkills({ workspace: from, agentId, only: agent.skills ?? skills }, source, note);
    workspaces.set(name, { from, skills: gathered, checklist: stored.checklists.get(agentId) });
    return name;
  };
  const workspace = copyOf(main ?? {}, main?.workspace ?? shared ?? "workspace", "workspace");

  const sharedPaths = [
    ...extraPathsOf({ memory: settings.memory }, [], note),
    ...extraPathsOf({ memorySearch }, ["agents", "defaults"], note),
  ];
  const knowledgeOf = (paths: ExtraPath[], name: string) => {
    const from = { folder, workspace: workspaces.get(name)?.from ?? folder };
    return unlessEmpty(paths.flatMap((path) => knowledgeFolder(path, from, note) ?? []));
  };

  const converted = all.map((entry, i) => {
    const path = ["agents", "list", i];
    const { tools, identity, skills, sandbox: ownSandbox, memory, memorySearch, ...own } = entry;
    const { name = own.name, ...looks } = objectOr(identity);
    noteEach(looks, [...path, "identity"], note);
    const copy = `workspace-${String(own.id).replace(/[^\w-]/g, "_")}`;
    const ownWorkspace = entry === main ? workspace : copyOf(entry, own.workspace ?? copy, copy);
    const ownPaths = extraPathsOf({ memory, memorySearch }, path, note);
    const ownContext = {
      ...context,
      sandbox: isObject(ownSandbox)
        ? { settings: { ...objectOr(sandbox), ...ownSandbox }, path: [...path, "sandbox"] }
        : undefined,
    };
    if (valueAt(tools, ["profile"]) && (valueAt(settings, ["tools", "profile"]) ?? "full") !== "full") {
      note([...path, "tools", "profile"], "it holds beside tools.profile now, and not in its place.");
    }
    return {
      ...own,
      ...(leading && { default: entry === leading || undefined }),
      ...(isBeatShared && own.id === beatingId && { heartbeat: {} }),
      name,
      workspace: ownWorkspace,
      tools: unlessEmpty(convertTools(tools, ownContext, [...path, "tools"], note)),
      knowledge: ownPaths.length > 0 ? knowledgeOf([...sharedPaths, ...ownPaths], ownWorkspace) : undefined,
    };
  });
  const knowledge = knowledgeOf(sharedPaths, workspace);
  return {
    agents: { ...rest, defaults: { ...defaults, workspace, knowledge }, list: unlessEmpty(converted) },
    workspaces,
  };
}

/** A group's model must be one that Natter lists. */
function modelsOfChats(settings: Section): Section {
  const byChannel = Object.values(objectOr(valueAt(settings, ["channels", "modelByChannel"])));
  const names = byChannel.flatMap((models) => Object.values(objectOr(models)).map(String));
  return Object.fromEntries(names.filter((name) => name.includes("/")).map((ref) => [ref, {}]));
}
