import type { ConfigFault } from "../../core/config/faults.js";
import { inspect } from "../space/text-files.js";
import type { KnowledgeFolder } from "./folder.js";

interface Written {
  list: readonly { id: string; knowledge?: unknown }[];
}

/** Finds the knowledge folders that are missing, private, or named like another of the same agent. */
export function knowledgeFaults(
  { list }: Written,
  agents: Iterable<{ id: string; knowledge: readonly KnowledgeFolder[] }>,
): ConfigFault[] {
  // Agents that take their folders from the defaults would each report the same fault.
  const faults = new Map<string, ConfigFault>();
  for (const { id, knowledge } of agents) {
    const index = list.findIndex((entry) => entry.id === id && entry.knowledge);
    for (const [i, folder] of knowledge.entries()) {
      const path = ["agents", ...(index < 0 ? ["defaults"] : ["list", index]), "knowledge", i];
      const fault = faultOf(folder, knowledge.slice(0, i));
      if (fault) faults.set(path.join("."), { path, message: `${folder.path} ${fault}` });
    }
  }
  return [...faults.values()];
}

function faultOf(folder: KnowledgeFolder, earlier: readonly KnowledgeFolder[]): string | undefined {
  const namesake = earlier.find(({ at }) => at === folder.at);
  if (namesake) return `would be shown as ${folder.at}, as ${namesake.path} is. Rename one, or name a link to it.`;
  const info = inspect(folder.path);
  if (info ? !info.isDirectory() : !folder.isInWorkspace) return "is not a folder that this user can reach.";
  return folder.objection();
}
