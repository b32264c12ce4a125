import { messageOf, NatterError } from "../../base/errors.js";
import { Catalog } from "../../base/texts/catalog.js";
import type { Command, CommandSpec } from "../command.js";
import type { Directive } from "../directive.js";
import type { Provider } from "../provider/provider.js";
import type { OwnStorage } from "../storage.js";
import { approvalFault } from "../tool/approval-fault.js";
import type { SearchProvider } from "../tool/search.js";
import type { Tool } from "../tool/tool.js";
import { specOf } from "../tool/tool.js";
import type { AfterTurn, BeforeTurn, Plugin, PluginApi } from "./plugin.js";
import type { BeforeReply, OnMessage } from "./rules.js";

const APPROVAL_COMMANDS = ["approve", "deny"];

/** All that plugins have added to a bot. The built-in directives, tools and providers come in the same way. */
export class Registry {
  readonly plugins: Plugin[] = [];
  /** Every command, the built-in ones first. */
  commands: readonly CommandSpec[];
  /** Those among them that the program and its plugins have added. */
  readonly ownCommands: Command[] = [];
  readonly directives: Directive[] = [];
  readonly tools: Tool[] = [];
  /** By MCP server. These can change while the bot runs. */
  readonly remoteTools: Map<string, Tool[]>;
  readonly providers: Provider[] = [];
  readonly searchProviders: SearchProvider[] = [];
  readonly onMessage: { plugin: string; hook: OnMessage }[] = [];
  readonly beforeReply: { plugin: string; hook: BeforeReply }[] = [];
  readonly beforeTurn: { plugin: string; hook: BeforeTurn }[] = [];
  readonly afterTurn: { plugin: string; hook: AfterTurn }[] = [];
  readonly secrets: string[] = [];
  readonly catalog = new Catalog();
  /** Set while the plugins are started. */
  storageFor: ((plugin: string) => OwnStorage) | undefined;
  readonly #directivesByName = new Map<string, Directive>();
  /** What a later addition of the same name replaces. */
  #builtIns = new Set<Tool | Directive>();

  constructor(commands: readonly CommandSpec[], remoteTools = new Map<string, Tool[]>()) {
    this.remoteTools = remoteTools;
    this.commands = commands;
  }

  install(plugin: Plugin, runtime: PluginApi["runtime"]): void {
    this.plugins.push(plugin);
    this.secrets.push(...(plugin.secrets ?? []));
    try {
      const result: unknown = plugin.setup(this.#apiFor(plugin, runtime));
      if (result instanceof Promise) {
        result.catch(() => {});
        throw new Error("Its setup is async, so what it adds would come too late. Do the waiting in its start.");
      }
    } catch (cause) {
      const message = `The plugin ${plugin.name} could not be set up. ${messageOf(cause)}`;
      throw new NatterError(message, { code: "bad_plugin", cause });
    }
  }

  /** All that has been installed so far is built in, and gives way to a program's own of the same name. */
  markBuiltIns(): void {
    this.#builtIns = new Set([...this.tools, ...this.directives]);
  }

  isReplaced(directive: Directive): boolean {
    return this.#builtIns.has(directive) && this.#directivesByName.get(directive.name) !== directive;
  }

  findDirective(name: string): Directive | undefined {
    return this.#directivesByName.get(name);
  }

  #apiFor(plugin: Plugin, runtime: PluginApi["runtime"]): PluginApi {
    return {
      runtime,
      addTool: (tool) => this.#addTool(tool),
      addCommand: (command) => this.#addCommand(command),
      storage: (owner) =>
        this.storageFor?.(plugin.name)(owner) ?? refuse("Storage is open only from a plugin's start to its stop."),
      onMessage: (hook) => void this.onMessage.push({ plugin: plugin.name, hook }),
      beforeReply: (hook) => void this.beforeReply.push({ plugin: plugin.name, hook }),
      addDirective: (directive) => this.#addDirective(directive),
      addProvider: (provider) => void this.providers.push(provider),
      addSearchProvider: (provider) => this.#addSearchProvider(provider),
      addLanguage: (locale, translation) => this.catalog.add(locale, translation),
      beforeTurn: (hook) => void this.beforeTurn.push({ plugin: plugin.name, hook }),
      afterTurn: (hook) => void this.afterTurn.push({ plugin: plugin.name, hook }),
    };
  }

  #addTool(tool: Tool): void {
    if (!/^[\w-]{1,64}$/.test(tool.name))
      refuse(`The tool name "${tool.name}" may hold only letters, digits, _ and -.`);
    const namesake = this.tools.find(({ name }) => name === tool.name);
    if (namesake && !this.#builtIns.has(namesake)) refuse(`There is already a tool named "${tool.name}".`);
    try {
      specOf(tool);
    } catch (error) {
      refuse(`The input of the tool "${tool.name}" cannot be described to a model: ${messageOf(error)}.`);
    }
    const fault = approvalFault(tool);
    if (fault) refuse(`The tool "${tool.name}" cannot ask for approval. ${fault}`);
    if (namesake) this.tools.splice(this.tools.indexOf(namesake), 1);
    this.tools.push(tool);
  }

  #addSearchProvider(provider: SearchProvider): void {
    const { id, usdPerSearch } = provider;
    if (!/^[a-z\d_-]+$/.test(id)) refuse(`The id "${id}" may hold only lower-case letters, digits, _ and -.`);
    if (!(usdPerSearch >= 0)) refuse(`The search provider "${id}" needs a usdPerSearch, which may be 0.`);
    this.searchProviders.push(provider);
  }

  #addDirective(directive: Directive): void {
    for (const name of namesOf(directive)) {
      // A built-in directive shares its name with a command of two words, as /usage does with /usage cost.
      if (this.#builtIns.size > 0) this.#claim(name);
      this.#directivesByName.set(name, directive);
    }
    this.directives.push(directive);
  }

  #addCommand(command: Command): void {
    if (!command.description?.trim()) refuse(`The command /${command.name} needs a description, for /help and menus.`);
    if (typeof command.run !== "function") refuse(`The command /${command.name} needs a run function.`);
    if (command.openTo !== undefined && !["everyone", "own direct chat"].includes(command.openTo)) {
      refuse(`The openTo of /${command.name} must be "everyone" or "own direct chat". For members, leave it out.`);
    }
    for (const name of namesOf(command)) this.#claim(name);
    this.ownCommands.push(command);
    this.commands = [...this.commands, command];
  }

  /** Frees a name for a program's own use. A built-in of that name goes, and one with that alias loses only the alias. */
  #claim(name: string): void {
    if (!/^[a-z][a-z\d_]{0,31}$/.test(name))
      refuse(`The name /${name} may hold only lower-case letters, digits and _.`);
    if (APPROVAL_COMMANDS.includes(name)) {
      refuse(`The command /${name} cannot be replaced, as the buttons of an approval use it. Choose another name.`);
    }
    const directive = this.#directivesByName.get(name);
    const isOwnCommand = this.ownCommands.some((command) => namesOf(command).includes(name));
    if (isOwnCommand || (directive && !this.#builtIns.has(directive))) refuse(`The name /${name} is already taken.`);

    if (directive?.name === name) {
      this.directives.splice(this.directives.indexOf(directive), 1);
      for (const alias of directive.aliases) {
        if (this.#directivesByName.get(alias) === directive) this.#directivesByName.delete(alias);
      }
    }
    this.#directivesByName.delete(name);
    this.commands = this.commands
      .filter((command) => command.name.split(" ")[0] !== name)
      .map((command) => ({ ...command, aliases: command.aliases?.filter((alias) => alias !== name) }));
  }
}

const namesOf = ({ name, aliases = [] }: Pick<CommandSpec, "name" | "aliases">) => [name, ...aliases];

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_plugin" });
}
