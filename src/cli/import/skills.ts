// OpenClaw finds skills in several folders, and at any depth. Natter reads `skills/<name>/` in a workspace.

import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseSkill } from "../../agent/context/skill-file.js";
import { inspect, namesIn } from "../../agent/space/text-files.js";
import { decodeText } from "../../base/decoding.js";
import { objectOr, valueAt } from "../../core/config/tree.js";
import { locate } from "./locate.js";
import { type Note, noteEach, type Path, type Section, wordsIn } from "./notes.js";

const MAX_DEPTH = 6;

export interface SkillsOwner {
  workspace: string;
  agentId: string;
  /** The names of the only skills that it has. */
  only: unknown;
}

/** What to put in a workspace's `skills/`: by its path there, where each skill or loose file comes from. */
export function gatherSkills(
  { workspace, agentId, only }: SkillsOwner,
  { folder, settings }: { folder: string; settings: Section },
  note: Note,
): Map<string, string> {
  const { load, entries } = objectOr(settings.skills);
  const roots = [
    join(workspace, ".agents/skills"),
    ...(basename(folder) === ".openclaw" ? [join(dirname(folder), ".agents/skills")] : []),
    join(folder, "skills"),
    join(folder, "agents", agentId, "agent/workshop-skills"),
    ...wordsIn(objectOr(load).extraDirs).map((path, i) => extraRoot(locate(path, folder), i, note)),
  ];
  const own = search(join(workspace, "skills"));
  // Skills may share a script that lies beside them.
  const copies = new Map(own.loose.map((path) => [path, join(workspace, "skills", path)]));
  const isTaken = (name: string) => [...copies.keys()].some((path) => path.split("/")[0] === name);

  const seen = new Set<string>();
  for (const from of [...own.skills, ...roots.flatMap((root) => search(root).skills)]) {
    const name = nameOf(from);
    if (seen.has(name)) continue;
    seen.add(name);

    if (valueAt(entries, [name, "enabled"]) === false) note(["skills", "entries", name], "not copied, as it was off.");
    else if (Array.isArray(only) && !only.includes(name))
      note(["skills"], `${name} is not copied for ${agentId}, whose list lacks it.`);
    else {
      let target = basename(from);
      while (isTaken(target)) target += "_";
      copies.set(target, from);
    }
  }
  return copies;
}

/** What remains of the `skills` section once the skills are gathered. */
export function convertSkillSettings(written: unknown, note: Note): Section {
  const { load, entries, allowBundled, ...rest } = objectOr(written);
  const { extraDirs, ...loading } = objectOr(load);
  noteEach(loading, ["skills", "load"], note);
  noteEach({ allowBundled }, ["skills"], note, "the skills that come with OpenClaw are not copied.");
  for (const [name, entry] of Object.entries(objectOr(entries))) {
    const { enabled, ...own } = objectOr(entry);
    noteEach(own, ["skills", "entries", name], note, "Natter gives a skill no settings or variables of its own.");
  }
  return rest;
}

function extraRoot(root: string, index: number, note: Note): string {
  const path: Path = ["skills", "load", "extraDirs", index];
  if (!inspect(root)) note(path, `there is no ${root}, so its skills are missing.`);
  return root;
}

/** `loose` are the paths within `root` that neither are a skill nor hold one. */
function search(root: string, within: readonly string[] = []): { skills: string[]; loose: string[] } {
  const here = join(root, ...within);
  if (inspect(join(here, "SKILL.md"))?.isFile()) return { skills: [here], loose: [] };

  const goesOn =
    inspect(here)?.isDirectory() && within.length < MAX_DEPTH && !/^(\.|node_modules$)/.test(within.at(-1) ?? "");
  const found = goesOn
    ? namesIn(here)
        .sort()
        .map((name) => search(root, [...within, name]))
    : [];
  const skills = found.flatMap((it) => it.skills);
  const isLoose = skills.length === 0 && within.length > 0;
  return { skills, loose: isLoose ? [within.join("/")] : found.flatMap((it) => it.loose) };
}

function nameOf(skill: string): string {
  const [folder, path] = [basename(skill), join(skill, "SKILL.md")];
  const parsed = parseSkill(decodeText(readFileSync(path)), { folder, path });
  return "name" in parsed ? parsed.name : folder;
}
