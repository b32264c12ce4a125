import type { Texts } from "../base/texts/catalog.js";
import type { Model, ModelParams } from "./provider/provider.js";
import type { ThinkingLevel } from "./provider/thinking.js";

type UsageMode = "off" | "tokens" | "full";

/** What a directive sees of the agent that answers. */
export interface AgentProfile {
  id: string;
  name: string;
  model: Model;
  params: ModelParams;
  thinkingDefault?: ThinkingLevel;
  fastModeDefault?: "auto" | "on" | "off";
  verboseDefault?: "on" | "full" | "off";
  reasoningDefault?: "on" | "off" | "stream";
}

/** What a directive's options and defaults may depend on. */
export interface Scope {
  /** The keys of the configuration that choose a default for every agent. */
  config: {
    agents: { defaults: { elevatedDefault?: "off" | "ask" | "full" } };
    tools: { media: { speech?: { mode?: "on" | "off" | "auto" } } };
    messages: {
      /** One mode, or a mode by channel. */
      responseUsage?: UsageMode | Record<string, UsageMode>;
      queue: { mode: "followup" | "collect" | "steer" | "interrupt" };
    };
  };
  /** The configured models. `find` takes a `provider/model` or an alias. */
  models: { list(): Model[]; find(name: string): Model | undefined };
  agent: AgentProfile;
  /** The model in effect. */
  model: Model;
  channelId: string;
}

export interface Option<Value extends string = string> {
  id: Value;
  label?: string;
}

/** A setting that people change from the chat. The parser, the confirmations, /help and menus all work from this. */
export interface Directive<Value extends string = string> {
  name: string;
  aliases: readonly string[];
  /** For a directive that the message catalog does not describe. */
  description?: string;
  /** Whether it can stand beside text, to hold for one turn. If not, there it is ordinary text. */
  inline: boolean;
  /** For a setting that grants power: it counts only among those that open a message typed in an owner's direct chat. */
  ownerOnly?: boolean;
  /** A word that asks for the current value, as the bare name does. */
  askWord?: string;

  /** The value that a lower-case word means, whether or not the model in effect has it. */
  read(word: string, scope: Scope): Value | undefined;
  options(scope: Scope): readonly Option<Value>[];
  /** The operator's choice, if there is one. */
  configured?(scope: Scope): Value | undefined;
  /** The value when nobody has chosen. */
  initial(scope: Scope): Value;
  /** Maps a value that was chosen earlier onto today's options. */
  fit?(value: Value, scope: Scope): Value;
  /** A second line for the confirmation. */
  remark?(value: Value, scope: Scope, texts: Texts): string | undefined;
  /** What to tell the model in each turn where the value is in effect. */
  instruct?(value: Value): string | undefined;
}

export interface DirectiveOptions<Value extends string>
  extends Partial<Omit<Directive<Value>, "read" | "options" | "initial" | "fit">> {
  /** Lower-case letters, digits and `_`. */
  name: string;
  /** The first is the default. */
  values: readonly [Value, ...Value[]];
  /** Other words for the values. */
  synonyms?: Record<string, NoInfer<Value>>;
  /** The default, if it is not the first value. */
  initial?: NoInfer<Value>;
}

/** Declares a directive with fixed values. Alone it is stored and confirmed; beside text it holds for one turn. */
export function defineDirective<const Value extends string>(options: DirectiveOptions<Value>): Directive<Value> {
  const { values, synonyms = {}, initial = values[0], aliases = [], inline = true, ...rest } = options;
  const words = new Map([...values.map((value) => [value.toLowerCase(), value] as const), ...Object.entries(synonyms)]);

  return {
    ...rest,
    aliases,
    inline,
    read: (word) => words.get(word),
    options: () => values.map((id) => ({ id })),
    initial: () => initial,
  };
}
