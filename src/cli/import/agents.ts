import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { objectOr } from "../../core/config/tree.js";
import { type Note, noteEach, type Section } from "./notes.js";
import { convertTools } from "./tools.js";

export interface ConvertedAgents {
  agents: Section;
  /** The folder to copy, by the name that the copy gets. */
  workspaces: Map<string, string>;
}

export function convertAgents(
  written: unknown,
  { folder, servers }: { folder: string; servers: readonly string[] },
  note: Note,
): ConvertedAgents {
  const { defaults: writtenDefaults, list, entries, ...rest } = objectOr(written);
  const { workspace: shared, cliBackends, ...defaults } = objectOr(writtenDefaults);
  noteEach({ cliBackends }, ["agents", "defaults"], note, "Natter starts these programs with arguments of its own.");
  if (defaults.elevatedDefault === "full") {
    defaults.elevatedDefault = "ask";
    note(["agents", "defaults", "elevatedDefault"], 'now "ask", as "full" would run every owner\'s commands unasked.');
  }

  const keyed = Object.entries(objectOr(entries)).map(([id, entry]): Section => ({ id, ...objectOr(entry) }));
  const all = [...keyed, ...(Array.isArray(list) ? list.map(objectOr) : [])];
  const main = all.find((entry) => entry.default === true) ?? all[0];

  const names = new Map<string, string>();
  const copyOf = (path: unknown, name: string) => {
    const from = locate(String(path), folder);
    if (!names.has(from)) names.set(from, name);
    return names.get(from);
  };
  const workspace = copyOf(main?.workspace ?? shared ?? "workspace", "workspace");

  const converted = all.map((entry, i) => {
    const { tools: writtenTools, ...own } = entry;
    const tools = convertTools(writtenTools, { servers, sandbox: own.sandbox }, ["agents", "list", i, "tools"], note);
    const name = `workspace-${String(own.id).replace(/[^\w-]/g, "_")}`;
    return {
      ...own,
      workspace: entry === main ? workspace : copyOf(own.workspace ?? name, name),
      ...(Object.keys(tools).length > 0 && { tools }),
    };
  });
  return {
    agents: { ...rest, defaults: { ...defaults, workspace }, ...(all.length > 0 && { list: converted }) },
    workspaces: new Map([...names].map(([from, name]) => [name, from])),
  };
}

/** The folder may be a copy from another machine, whose paths still name that machine's home. */
function locate(path: string, folder: string): string {
  const inside = /\.openclaw[\\/](.+)$/.exec(path)?.[1];
  if (inside && existsSync(join(folder, inside))) return resolve(folder, inside);
  return resolve(folder, path.replace(/^~(?=$|[\\/])/, homedir));
}
