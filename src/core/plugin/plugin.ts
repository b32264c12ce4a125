import type { Logger } from "../../base/logging/logger.js";
import type { Translation } from "../../base/texts/catalog.js";
import type { ChannelType } from "../channel/channel-type.js";
import type { Command } from "../command.js";
import type { Directive } from "../directive.js";
import type { MessageContext } from "../message-context.js";
import type { Provider, ThinkingQuery } from "../provider/provider.js";
import type { ThinkingLevel, ThinkingPolicy } from "../provider/thinking.js";
import type { Spend } from "../provider/usage.js";
import type { OwnStorage } from "../storage.js";
import type { Memory } from "../tool/memory.js";
import type { SearchProvider } from "../tool/search.js";
import type { Tool } from "../tool/tool.js";
import type { BeforeReply, OnMessage } from "./rules.js";

export interface TurnStart extends MessageContext {
  /** The message, without its directives. */
  text: string;
  agentId: string;
  /** What began the turn: a person's message, or a schedule. */
  cause: "chat" | "heartbeat" | "job" | "run";
  /** `provider/model` */
  model: string;
  signal: AbortSignal;
  /** This conversation's own notes, and the agent's shared documents. */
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

export interface TurnEnd extends MessageContext, Pick<TurnStart, "agentId" | "cause" | "model"> {
  /** The model's last words as it wrote them, even if they chose silence, as `HEARTBEAT_OK` does. */
  answer: string | undefined;
  /** Why there is no answer, such as `unavailable` or `step_limit`. */
  failure: string | undefined;
  /** The names of the tools that the model called, in order. */
  tools: string[];
  /** Tokens and cost, over all of the turn's model calls. */
  spend: Spend;
  durationMs: number;
}

/**
 * Runs once a turn has been answered or has failed, and never delays that reply. The session's next turn waits for it,
 * for five seconds at most. If it throws, that is logged. A turn that is stopped, or a crash, goes without it.
 */
export type AfterTurn = (turn: TurnEnd) => void | Promise<void>;

export interface PluginApi {
  addTool(tool: Tool): void;
  /** @example api.addCommand(defineCommand({ name: "ping", description: "Check the bot", run: () => "Pong." })); */
  addCommand(command: Command): void;
  addDirective(directive: Directive): void;
  addProvider(provider: Provider): void;
  /** @example api.addSearchProvider({ id: "wiki", usdPerSearch: 0, search: ({ query }) => wiki.find(query) }); */
  addSearchProvider(provider: SearchProvider): void;
  /** Adds a language for the bot's own messages, or rewords one. */
  addLanguage(locale: string, translation: Translation): void;
  /**
   * The hook can let a message through, drop it or answer it, before anything is paid for. If it throws, the model does
   * not answer.
   *
   * @example api.onMessage(({ sender }) => (sender.role === "guest" ? { reply: "This desk is for staff." } : undefined));
   */
  onMessage(hook: OnMessage): void;
  /**
   * The hook can change or withhold an answer. Nobody sees any of it before then, so answers no longer stream. If it
   * throws, the answer is withheld.
   *
   * @example api.beforeReply(({ text }) => (text.includes("CONFIDENTIAL") ? "drop" : undefined));
   */
  beforeReply(hook: BeforeReply): void;
  /** The hook runs before a turn's first model call. If it throws, that is logged and the turn goes on. */
  beforeTurn(hook: BeforeTurn): void;
  /** The hook runs once a turn has been answered or has failed. If it throws, that is logged. */
  afterTurn(hook: AfterTurn): void;
  /**
   * This plugin's own data, by whose it is. For use while the bot runs, not within `setup`.
   *
   * @example api.afterTurn(({ person }) => api.storage({ person }).set("last asked", Date.now()));
   */
  storage: OwnStorage;
  runtime: {
    agent: {
      /** The levels that a model accepts, and its default. For use once the bot is set up, not within `setup`. */
      resolveThinkingPolicy(query: ThinkingQuery): ThinkingPolicy;
      normalizeThinkingLevel(text: string): ThinkingLevel | undefined;
    };
  };
}

export interface Plugin {
  /** Starts each of its trace lines. Its stored data is kept under this name, so do not change it later. */
  name: string;
  /** Values to keep out of logs and chats, such as a key from its settings. */
  secrets?: readonly string[];
  /** Channels that the configuration file may then describe under `channels`. Each replaces a built-in of its id. */
  channelTypes?: readonly ChannelType[];
  /** Runs once, as the bot is created, and for most `natter` commands too. So it should open nothing, and not be async. */
  setup(api: PluginApi): void;
  /**
   * Runs in each of the bot's processes, once storage is open and before any message is taken. If it throws, or takes
   * over 30 seconds, the bot does not start.
   *
   * @example start: async ({ storage }) => pool.connect(await storage("bot").get("region"))
   */
  start?(context: { storage: OwnStorage; log: Logger }): unknown;
  /**
   * Runs after the last turn, while storage is still open. It is given a second.
   *
   * @example stop: () => pool.end()
   */
  stop?(): unknown;
}

/** Declares a plugin: tools, commands, directives, providers, languages and hooks that come together. */
export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
