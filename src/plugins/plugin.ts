import type { Directive } from "../directives/directive.js";
import type { Memory } from "../memory/memory.js";
import type { ThinkingQuery } from "../providers/models.js";
import type { Provider } from "../providers/provider.js";
import type { ThinkingLevel, ThinkingPolicy } from "../providers/thinking.js";
import type { Translation } from "../texts/catalog.js";
import type { Tool } from "../tools/tool.js";

export interface TurnStart {
  /** The message, without its directives. */
  text: string;
  /** Who sent it, as `telegram:123`. */
  person: string;
  agentId: string;
  /** What began the turn: a person's message, or a schedule. */
  cause: "chat" | "heartbeat" | "job";
  /** `provider/model` */
  model: string;
  signal: AbortSignal;
  /** This conversation's own notes. */
  memory: Memory;
  /** Whether the model is already shown this text, so that it need not be added again. */
  isInContext(text: string): boolean;
  /** Gives the model more to go on. It is stored with the message. */
  addContext(text: string): void;
  /** Writes a line that people see under `/trace on`. */
  trace(line: string): void;
}

/** Runs before a turn's first model call. If it throws, that is logged and the turn goes on. */
export type BeforeTurn = (turn: TurnStart) => void | Promise<void>;

export interface PluginApi {
  addTool(tool: Tool): void;
  addDirective(directive: Directive): void;
  addProvider(provider: Provider): void;
  /** Adds a language for the bot's own messages, or rewords one. */
  addLanguage(locale: string, translation: Translation): void;
  beforeTurn(hook: BeforeTurn): void;
  runtime: {
    agent: {
      /** The levels that a model accepts, and its default. For use once the bot is set up, not within `setup`. */
      resolveThinkingPolicy(query: ThinkingQuery): ThinkingPolicy;
      normalizeThinkingLevel(text: string): ThinkingLevel | undefined;
    };
  };
}

export interface Plugin {
  /** Starts each of its trace lines. */
  name: string;
  /** Runs once, as the bot is created. */
  setup(api: PluginApi): void;
}

export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
