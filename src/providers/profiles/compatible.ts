import type { Compat, ModelFacts, ThinkingFormat } from "../provider.js";
import { levels, ON_OR_OFF, type ThinkingLevel, type ThinkingOption, type ThinkingProfile } from "../thinking.js";

const USUAL_EFFORTS: ThinkingLevel[] = ["minimal", "low", "medium", "high"];
const EXTRA_EFFORTS: ThinkingLevel[] = ["xhigh", "max"];

interface Format {
  levels(compat: Compat): ThinkingOption[];
  /** The request fields that ask for a level. */
  fields(level: ThinkingLevel, compat: Compat): Record<string, unknown>;
}

const switched = (level: ThinkingLevel) => ({ thinking: { type: level === "off" ? "disabled" : "enabled" } });

/** Each format's levels stand beside what it sends, so that none is offered that cannot be sent. */
const FORMATS: Record<ThinkingFormat, Format> = {
  openai: {
    levels: (compat) => levels("off", ...efforts(compat)),
    fields: (level, compat) => ({ reasoning_effort: level === "off" ? leastEffort(compat) : level }),
  },
  openrouter: {
    levels: (compat) => levels("off", ...efforts(compat)),
    fields: (level) => ({ reasoning: { effort: level === "off" ? "none" : level } }),
  },
  deepseek: {
    levels: () => levels("off", ...USUAL_EFFORTS, ...EXTRA_EFFORTS),
    fields: (level) => ({
      ...switched(level),
      reasoning_effort: level === "off" ? undefined : EXTRA_EFFORTS.includes(level) ? "max" : "high",
    }),
  },
  zai: { levels: () => ON_OR_OFF, fields: switched },
  moonshot: { levels: () => ON_OR_OFF, fields: switched },
  qwen: { levels: () => ON_OR_OFF, fields: (level) => ({ enable_thinking: level !== "off" }) },
};

/** A list that names any usual effort is the whole set. One that names only extras adds them to the usual ones. */
function efforts({ supportedReasoningEfforts: listed = [] }: Compat): ThinkingLevel[] {
  const among = (candidates: ThinkingLevel[]) => candidates.filter((effort) => listed.includes(effort));
  const usual = among(USUAL_EFFORTS);
  return [...(usual.length > 0 ? usual : USUAL_EFFORTS), ...among(EXTRA_EFFORTS)];
}

/** Many servers refuse an effort they do not know, so without a list `off` sends nothing. */
function leastEffort({ supportedReasoningEfforts: listed = [] }: Compat): string | undefined {
  return ["none", ...USUAL_EFFORTS].find((effort) => listed.includes(effort));
}

/** The profile of a model whose provider has nothing more particular to say. */
export function compatibleProfile({ reasoning, compat = {} }: ModelFacts): ThinkingProfile {
  return { levels: reasoning ? FORMATS[compat.thinkingFormat ?? "openai"].levels(compat) : levels("off") };
}

export function thinkingFields({ reasoning, compat = {} }: ModelFacts, level: ThinkingLevel): Record<string, unknown> {
  return reasoning ? FORMATS[compat.thinkingFormat ?? "openai"].fields(level, compat) : {};
}
