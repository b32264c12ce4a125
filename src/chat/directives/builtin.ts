import { type Directive, defineDirective } from "../../core/directive.js";
import { fitLevel, normalizeThinkingLevel, type ThinkingLevel } from "../../core/provider/thinking.js";
import { paramsFor } from "../../models/providers/attempt.js";
import { refusesEffortWithTools } from "../../models/providers/profiles/gpt.js";

export const think: Directive<ThinkingLevel> = {
  name: "think",
  aliases: ["thinking", "t"],
  inline: true,
  read: normalizeThinkingLevel,
  options: ({ model }) => model.thinking.levels,
  configured: (scope) => scope.agent.thinkingDefault ?? paramsFor(scope).thinking,
  initial: ({ model }) => model.thinking.defaultLevel,
  fit: (level, { model }) => fitLevel(level, model.thinking.levels),
  remark(level, { model }, { directive }) {
    if (level !== "off") return refusesEffortWithTools(model) ? directive.noThinkingWithTools(model.ref) : undefined;
    const effort = model.effortWhenOff?.();
    return effort === "default"
      ? directive.thinksAsUsual(model.ref)
      : effort && directive.stillThinks(model.ref, effort);
  },
};

export const fast = defineDirective({
  name: "fast",
  values: ["auto", "on", "off"],
  initial: "off",
  askWord: "status",
  configured: (scope) => scope.agent.fastModeDefault ?? paramsFor(scope).fastMode,
  remark: (mode, { model }, texts) =>
    mode === "off" || model.hasFastRoute ? undefined : texts.directive.noFastRoute(model.ref),
});

export const verbose = defineDirective({
  name: "verbose",
  aliases: ["v"],
  values: ["on", "full", "off"],
  initial: "off",
  configured: ({ agent }) => agent.verboseDefault,
});

export const trace = defineDirective({ name: "trace", values: ["on", "off"], initial: "off" });

export const reasoning = defineDirective({
  name: "reasoning",
  aliases: ["reason"],
  values: ["on", "off", "stream"],
  initial: "off",
  configured: ({ agent }) => agent.reasoningDefault,
});

export const usage = defineDirective({
  name: "usage",
  inline: false,
  values: ["off", "tokens", "full"],
  synonyms: { on: "tokens" },
  configured({ config, channelId }) {
    const mode = config.messages.responseUsage;
    return typeof mode === "object" ? (mode[channelId] ?? mode.default) : mode;
  },
});

export const model: Directive = {
  name: "model",
  aliases: [],
  inline: true,
  read: (word, { models }) => models.find(word)?.ref,
  options: ({ models }) => models.list().map(({ ref }) => ({ id: ref })),
  initial: ({ agent }) => agent.model.ref,
};

export const queue = defineDirective({
  name: "queue",
  inline: false,
  values: ["followup", "collect", "steer", "interrupt"],
  configured: ({ config }) => config.messages.queue.mode,
});

export const voice = defineDirective({
  name: "voice",
  values: ["on", "off", "auto"],
  initial: "off",
  configured: ({ config }) => config.tools.media.speech?.mode,
  remark: (mode, { config }, texts) => (mode === "off" || config.tools.media.speech ? undefined : texts.voice.notSetUp),
});

/** From the least power to the most. */
export const ELEVATIONS = ["off", "ask", "full"] as const;

export const elevated = defineDirective({
  name: "elevated",
  aliases: ["elev"],
  values: ELEVATIONS,
  synonyms: { on: "ask" },
  initial: "ask",
  ownerOnly: true,
  configured: ({ config }) => config.agents.defaults.elevatedDefault,
});

export const BUILTIN_DIRECTIVES: readonly Directive[] = [
  think,
  fast,
  verbose,
  trace,
  reasoning,
  usage,
  model,
  queue,
  voice,
  elevated,
];
