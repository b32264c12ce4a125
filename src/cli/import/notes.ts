import { objectOr } from "../../core/config/tree.js";

export type Path = readonly PropertyKey[];
export type Section = Record<string, unknown>;

/** Records that a key of the source was left out or changed, and why. */
export type Note = (path: Path, reason: string) => void;

export const NO_SUCH_SETTING = "Natter has no such setting.";

export const wordsIn = (list: unknown): string[] => (Array.isArray(list) ? list.map(String) : []);

export function noteEach(section: Section, path: Path, note: Note, reason = NO_SUCH_SETTING): void {
  for (const [key, value] of Object.entries(section)) if (value !== undefined) note([...path, key], reason);
}

export function mapValues(section: Section, change: (value: unknown, key: string) => unknown): Section {
  return Object.fromEntries(Object.entries(section).map(([key, value]) => [key, change(value, key)]));
}

export const sectionsIn = (list: unknown): Section[] => (Array.isArray(list) ? list.map(objectOr) : []);

export const unlessEmpty = <Value extends object>(value: Value) => (Object.keys(value).length > 0 ? value : undefined);
