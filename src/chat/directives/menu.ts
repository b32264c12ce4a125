import type { Texts } from "../../base/texts/catalog.js";
import type { MenuItem } from "../../core/channel/channel.js";
import type { Parts } from "../services.js";
import { describeCommand, textsFor } from "./apply.js";
import { DEFAULT_WORD } from "./parse.js";
import { displayOptions } from "./settings.js";

/** The commands and directives, for a platform's own menu. One menu serves every chat, so it has every model's levels. */
export function buildMenu(
  { config, models, agents, registry }: Pick<Parts, "config" | "models" | "agents" | "registry">,
  channelId: string,
  among = models.list(),
): MenuItem[] {
  const { catalog, commands, directives } = registry;
  const describe = (text: (texts: Texts) => string | undefined, name: string) => {
    const spokenIn = (locale: string) => catalog.texts(catalog.choose(config.messages.locale, locale));
    return Object.fromEntries(catalog.locales.map((locale) => [locale, text(spokenIn(locale)) || name]));
  };
  const secondWords = (first: string) =>
    commands.flatMap(({ name }) => (name.startsWith(`${first} `) ? name.slice(first.length + 1) : []));

  const ofCommands = commands
    .filter(({ name }) => !name.includes(" "))
    .map(({ name, description, takes = [] }) => ({
      name,
      descriptions: describe((texts) => describeCommand({ name, description }, texts), name),
      choices: takes === "text" ? [] : takes,
      takesText: takes === "text",
    }));

  const ofDirectives = directives.map((directive) => {
    const scopes = among.map((model) => ({ config, models, model, channelId, agent: agents.default }));
    const values = scopes.flatMap((scope) => displayOptions(directive, scope));
    return {
      name: directive.name,
      descriptions: describe((texts) => textsFor(directive, texts).description, directive.name),
      choices: [...new Set([...values, DEFAULT_WORD, ...secondWords(directive.name)])],
      takesText: false,
    };
  });

  return [...ofCommands, ...ofDirectives];
}
