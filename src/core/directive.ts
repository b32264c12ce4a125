import type { Agent } from "../agent/agents/agents.js";
import type { Config } from "../app/config/schema.js";
import type { Texts } from "../base/texts/catalog.js";
import type { Models } from "../models/providers/models.js";
import type { Model } from "./provider/provider.js";

/** What a directive's options and defaults may depend on. */
export interface Scope {
  config: Config;
  models: Models;
  agent: Agent;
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
