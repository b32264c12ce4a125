import { messageOf, NatterError } from "../../base/errors.js";
import { Catalog } from "../../base/texts/catalog.js";
import type { CommandSpec } from "../command.js";
import type { Directive } from "../directive.js";
import type { Provider } from "../provider/provider.js";
import type { Tool } from "../tool/tool.js";
import { specOf } from "../tool/tool.js";
import type { AfterTurn, BeforeTurn, Plugin, PluginApi } from "./plugin.js";

/** All that plugins have added to a bot. The built-in directives, tools and providers come in the same way. */
export class Registry {
  readonly commands: readonly CommandSpec[];
  readonly directives: Directive[] = [];
  readonly tools: Tool[] = [];
  /** By MCP server. These can change while the bot runs. */
  readonly remoteTools = new Map<string, Tool[]>();
  readonly providers: Provider[] = [];
  readonly beforeTurn: { plugin: string; hook: BeforeTurn }[] = [];
  readonly afterTurn: { plugin: string; hook: AfterTurn }[] = [];
  readonly secrets: string[] = [];
  readonly catalog = new Catalog();
  readonly #directivesByName = new Map<string, Directive>();

  /** A program or a plugin that adds a tool under one of these names replaces it. */
  readonly #builtInTools = new Set<Tool>();

  constructor(commands: readonly CommandSpec[]) {
    this.commands = commands;
  }

  install(plugin: Plugin, runtime: PluginApi["runtime"]): void {
    this.secrets.push(...(plugin.secrets ?? []));
    try {
      const result: unknown = plugin.setup(this.#apiFor(plugin, runtime));
      if (result instanceof Promise) {
        result.catch(() => {});
        throw new Error("Its setup is async, so what it adds would come too late. Do the waiting in a tool or a hook.");
      }
    } catch (cause) {
      const message = `The plugin ${plugin.name} could not be set up. ${messageOf(cause)}`;
      throw new NatterError(message, { code: "bad_plugin", cause });
    }
  }

  /** Marks the tools so far as Natter's own, so that a new built-in never breaks a program that uses its name. */
  markToolsAsBuiltIn(): void {
    for (const tool of this.tools) this.#builtInTools.add(tool);
  }

  findDirective(name: string): Directive | undefined {
    return this.#directivesByName.get(name);
  }

  #apiFor(plugin: Plugin, runtime: PluginApi["runtime"]): PluginApi {
    return {
      runtime,
      addTool: (tool) => this.#addTool(tool),
      addDirective: (directive) => this.#addDirective(directive),
      addProvider: (provider) => void this.providers.push(provider),
      addLanguage: (locale, translation) => this.catalog.add(locale, translation),
      beforeTurn: (hook) => void this.beforeTurn.push({ plugin: plugin.name, hook }),
      afterTurn: (hook) => void this.afterTurn.push({ plugin: plugin.name, hook }),
    };
  }

  #addTool(tool: Tool): void {
    if (!/^[\w-]{1,64}$/.test(tool.name))
      refuse(`The tool name "${tool.name}" may hold only letters, digits, _ and -.`);
    const namesake = this.tools.find(({ name }) => name === tool.name);
    if (namesake && !this.#builtInTools.has(namesake)) refuse(`There is already a tool named "${tool.name}".`);
    try {
      specOf(tool);
    } catch (error) {
      refuse(`The input of the tool "${tool.name}" cannot be described to a model: ${messageOf(error)}.`);
    }
    if (namesake) this.tools.splice(this.tools.indexOf(namesake), 1);
    this.tools.push(tool);
  }

  #addDirective(directive: Directive): void {
    for (const name of [directive.name, ...directive.aliases]) {
      const isCommand = this.commands.some((command) => command.name === name || command.aliases?.includes(name));
      if (!/^[a-z][a-z\d_]{0,31}$/.test(name))
        refuse(`The name /${name} may hold only lower-case letters, digits and _.`);
      if (isCommand || this.#directivesByName.has(name)) refuse(`The name /${name} is already taken.`);
      this.#directivesByName.set(name, directive);
    }
    this.directives.push(directive);
  }
}

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_plugin" });
}
