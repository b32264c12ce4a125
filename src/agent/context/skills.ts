import { join } from "node:path";
import { BoundedCache } from "../../base/bounded-cache.js";
import { clip } from "../../base/text.js";
import { SECOND_MS } from "../../base/time.js";
import type { Space } from "../../core/tool/context.js";
import { inspect, isSame, namesIn, readText, type Stamp, stampOf } from "../space/text-files.js";
import { type BrokenSkill, parseSkill, type Skill } from "./skill-file.js";

export const SKILLS_FOLDER = "skills";
/** A skill that comes or goes shows at once. The files themselves are checked no more often than this. */
const RECHECK_MS = SECOND_MS;
const MAX_CACHED_FOLDERS = 256;
const DESCRIPTION_LENGTHS = [Infinity, 500, 300, 200, 150, 100, 75, 50, 25, 0];

interface SkillsFolder {
  stamp: Stamp;
  checkedAtMs: number;
  files: Map<string, { stamp: Stamp; skill: Skill | BrokenSkill }>;
}

const cache = new BoundedCache<SkillsFolder>(MAX_CACHED_FOLDERS);

export interface Skills {
  /** One line a skill, as it goes into the prompt. */
  text: string;
  listed: { name: string; line: string }[];
  /** How many there was no room for. */
  dropped: number;
  broken: BrokenSkill[];
}

export const NO_SKILLS: Skills = { text: "", listed: [], dropped: 0, broken: [] };

export function loadSkills(space: Space, workspace: string, maxChars: number): Skills {
  const all = [...readSkillsFolder(space, join(workspace, SKILLS_FOLDER)).files.values()].map(({ skill }) => skill);
  const sound = all.filter((skill) => "name" in skill);
  return { ...listSkills(sound, maxChars), broken: all.filter((skill) => "fault" in skill) };
}

/** Descriptions shrink, down to nothing, before any skill is dropped. */
export function listSkills(skills: readonly Skill[], maxChars: number): Omit<Skills, "broken"> {
  let listed: Skills["listed"] = [];
  for (const length of DESCRIPTION_LENGTHS) {
    listed = skills.map(({ name, description, path }) => ({
      name,
      line: `- ${name} (${path})${length > 0 ? `: ${clip(description, length)}` : ""}`,
    }));
    const text = listed.map(({ line }) => line).join("\n");
    if (text.length <= maxChars) return { text, listed, dropped: 0 };
  }

  const trailer = (count: number) => `(${count} more in ${SKILLS_FOLDER}/)`;
  let room = maxChars - trailer(skills.length).length;
  if (room < 0) return { text: "", listed: [], dropped: skills.length };
  const kept = listed.filter(({ line }) => {
    room -= line.length + 1;
    return room >= 0;
  });
  const dropped = skills.length - kept.length;
  return { text: [...kept.map(({ line }) => line), trailer(dropped)].join("\n"), listed: kept, dropped };
}

function readSkillsFolder(space: Space, root: string): SkillsFolder {
  // The workspace and a private space are cached apart, as a symlink may be readable from only one of them.
  const key = `${space.isWorkspace} ${root}`;
  const known = cache.get(key);
  const info = inspect(root);
  const current: SkillsFolder = { stamp: stampOf(info), checkedAtMs: performance.now(), files: new Map() };
  if (known && isSame(known.stamp, current.stamp) && current.checkedAtMs - known.checkedAtMs < RECHECK_MS) return known;

  for (const folder of info?.isDirectory() ? namesIn(root).sort() : []) {
    const file = inspect(join(root, folder, "SKILL.md"));
    if (!file || folder.startsWith(".")) continue;

    const path = `${SKILLS_FOLDER}/${folder}/SKILL.md`;
    const [before, stamp] = [known?.files.get(folder), stampOf(file)];
    const isKnown = before && isSame(before.stamp, stamp);
    current.files.set(folder, isKnown ? before : { stamp, skill: parseSkill(readText(space, path), { folder, path }) });
  }
  cache.set(key, current, 1);
  return current;
}
