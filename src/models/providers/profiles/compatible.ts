import type { Compat, ModelFacts, ThinkingFormat } from "../../../core/provider/provider.js";
import {
  levels,
  ON_OR_OFF,
  type ThinkingLevel,
  type ThinkingOption,
  type ThinkingProfile,
  UP_TO_HIGH,
} from "../../../core/provider/thinking.js";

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
    fields: (level, compat) => ({ reasoning_effort: effortFor(level, compat) }),
  },
  openrouter: {
    levels: (compat) => levels("off", ...efforts(compat)),
    fields: (level, compat) => ({ reasoning: { effort: effortFor(level, compat) ?? "none" } }),
  },
  deepseek: {
    levels: () => levels("off", ...USUAL_EFFORTS, ...EXTRA_EFFORTS),
    fields: (level, compat) => ({ ...switched(level), reasoning_effort: deepSeekEffort(level, compat) }),
  },
  zai: {
    levels: (compat) => (compat.supportedReasoningEfforts ? levels("off", ...efforts(compat)) : ON_OR_OFF),
    fields(level, compat) {
      const effort = compat.supportedReasoningEfforts && effortFor(level, compat);
      return effort && effort !== "none"
        ? { thinking: { type: "enabled" }, reasoning_effort: effort }
        : switched(level);
    },
  },
  moonshot: {
    levels(compat) {
      if (!compat.alwaysThinks) return UP_TO_HIGH;
      return compat.supportedReasoningEfforts ? levels(...efforts(compat)) : [{ id: "low", label: "on" }];
    },
    fields: (level, { alwaysThinks, supportedReasoningEfforts }) =>
      alwaysThinks ? { reasoning_effort: supportedReasoningEfforts && level } : switched(level),
  },
  qwen: {
    levels: () => ON_OR_OFF,
    fields(level) {
      // Alibaba's own API reads the switch at the top. llama.cpp and vLLM read it among the template's arguments.
      const thinkingSwitch = { enable_thinking: level !== "off" };
      return { ...thinkingSwitch, chat_template_kwargs: thinkingSwitch };
    },
  },
};

/** `high` is the least, but for a model that lists `low`. */
function deepSeekEffort(level: ThinkingLevel, { supportedReasoningEfforts }: Compat): string | undefined {
  if (level === "off") return undefined;
  if (EXTRA_EFFORTS.includes(level)) return "max";
  return (level === "minimal" || level === "low") && supportedReasoningEfforts?.includes("low") ? "low" : "high";
}

/** A list that names any usual effort is the whole set. One that names only extras adds them to the usual ones. */
export function efforts({ supportedReasoningEfforts: listed = [] }: Compat): ThinkingLevel[] {
  const among = (candidates: ThinkingLevel[]) => candidates.filter((effort) => listed.includes(effort));
  const usual = among(USUAL_EFFORTS);
  return [...(usual.length > 0 ? usual : USUAL_EFFORTS), ...among(EXTRA_EFFORTS)];
}

/** Many servers refuse an effort they do not know, so `off` is the least that is listed, and without a list nothing. */
export function effortFor(level: ThinkingLevel, compat: Compat): string | undefined {
  const least = () => ["none", ...USUAL_EFFORTS].find((effort) => compat.supportedReasoningEfforts?.includes(effort));
  return compat.reasoningEffortMap?.[level] ?? (level === "off" ? least() : level);
}

/** The profile of a model whose provider has nothing more particular to say. */
export function compatibleProfile({ reasoning, compat = {} }: ModelFacts): ThinkingProfile {
  return { levels: reasoning ? FORMATS[compat.thinkingFormat ?? "openai"].levels(compat) : levels("off") };
}

export function thinkingFields({ reasoning, compat = {} }: ModelFacts, level: ThinkingLevel): Record<string, unknown> {
  return reasoning ? FORMATS[compat.thinkingFormat ?? "openai"].fields(level, compat) : {};
}
