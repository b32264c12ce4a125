/** From least to most. `adaptive` has no rank: it leaves the amount to the model. */
const RANKED = ["off", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"] as const;

export const THINKING_LEVELS = [
  "off",
  "minimal",
  "low",
  "medium",
  "high",
  "xhigh",
  "adaptive",
  "max",
  "ultra",
] as const;

export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

export interface ThinkingOption {
  id: ThinkingLevel;
  /** The vendor's word for the level, such as `on` for a model that only has a switch. */
  label?: string;
}

/** The levels that one model accepts. Every menu and every check reads this; there is no other list. */
export interface ThinkingProfile {
  levels: readonly ThinkingOption[];
  defaultLevel?: ThinkingLevel;
}

export type ThinkingPolicy = Required<ThinkingProfile>;

const ALIASES = new Map<string, ThinkingLevel>([
  ...THINKING_LEVELS.map((level) => [level, level] as const),
  ...["x-high", "x_high", "extra-high", "extra_high", "extra high"].map((alias) => [alias, "xhigh"] as const),
  ["highest", "high"],
  ["on", "low"],
]);

/** The level that a typed word means, in any letter case, or `undefined` if it is not a level. */
export function normalizeThinkingLevel(text: string): ThinkingLevel | undefined {
  return ALIASES.get(text.trim().toLowerCase());
}

export function levels(...ids: ThinkingLevel[]): ThinkingOption[] {
  return ids.map((id) => ({ id }));
}

export const UP_TO_HIGH = levels("off", "minimal", "low", "medium", "high");

export const ON_OR_OFF: ThinkingOption[] = [{ id: "off" }, { id: "low", label: "on" }];

/** A profile that names no default gets `medium`, or the nearest level that still thinks. */
export function withDefault({ levels, defaultLevel = "medium" }: ThinkingProfile): ThinkingPolicy {
  return { levels, defaultLevel: fitLevel(defaultLevel, levels) };
}

/** Maps a stored or configured level onto one that the model has. Thinking that is on stays on if it can. */
export function fitLevel(wanted: ThinkingLevel, options: readonly ThinkingOption[]): ThinkingLevel {
  const has = (level: ThinkingLevel) => options.some(({ id }) => id === level);
  if (has(wanted)) return wanted;

  const targets = RANKED.filter((level) => level !== "off" && level !== "ultra" && has(level));
  const highest = targets.at(-1);
  if (!highest) return options.find(({ id }) => id !== "off")?.id ?? "off";
  if (wanted === "xhigh" || wanted === "max" || wanted === "ultra") return highest;

  const rank = RANKED.indexOf(wanted === "adaptive" ? "medium" : wanted);
  const distance = (level: (typeof RANKED)[number]) => Math.abs(RANKED.indexOf(level) - rank);
  return targets.reduce((nearest, level) => (distance(level) < distance(nearest) ? level : nearest));
}
