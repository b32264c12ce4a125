import type { MenuRow } from "../../server/api/shapes.js";

export interface Completion {
  candidates: { word: string; description?: string }[];
  /** What Tab adds: as much as all the candidates share. */
  addition: string;
}

const NAME = /(?:^|\s)(\/[\w-]*)$/;
const VALUE = /(?:^|\s)\/([\w-]+)(?::\s*|\s+)(\S*)$/;

/** For the text before the cursor, which may end in the name of a command or directive, or in its value. */
export function complete(text: string, menu: readonly MenuRow[]): Completion {
  const [, name] = NAME.exec(text) ?? [];
  const [, named, value = ""] = VALUE.exec(text) ?? [];
  const typed = (name ?? value).toLowerCase();
  const known = name
    ? menu.map(({ name, description }) => ({ word: `/${name}`, description }))
    : (menu.find((item) => item.name === named?.toLowerCase())?.choices ?? []).map((word) => ({ word }));

  const candidates = known.filter(({ word }) => word.toLowerCase().startsWith(typed));
  let shared = candidates[0] ? `${candidates[0].word} ` : "";
  while (!candidates.every(({ word }) => `${word} `.startsWith(shared))) shared = shared.slice(0, -1);
  return { candidates, addition: shared.slice(typed.length) };
}
