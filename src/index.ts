// biome-ignore-all assist/source/organizeImports: the exports go from everyday to expert.

// Building a bot
export { type Bot, type BotOptions, createBot } from "./app/bot.js";
export type { BotConfig } from "./app/setup/prepare.js";
export type { Post, PostOptions, RunOptions, RunResult } from "./chat/outside/types.js";
export {
  type Approver,
  defineTool,
  type Mentioned,
  type Tool,
  type ToolContext,
  WithImages,
} from "./core/tool/tool.js";
export { type Command, type CommandContext, type CommandResult, defineCommand } from "./core/command.js";
export type { MessageContext } from "./core/message-context.js";
export { type Directive, type DirectiveOptions, defineDirective } from "./core/directive.js";
export { definePlugin, type Plugin } from "./core/plugin/plugin.js";
export { defineProvider, type Provider } from "./core/provider/provider.js";
export { type Channel, defineChannel } from "./core/channel/channel.js";
export { renderPlainText } from "./base/markdown/rich-text.js";
export type { ChannelSettings } from "./core/channel/settings.js";
export { NatterError } from "./base/errors.js";
export { ModelFailure } from "./core/provider/failure.js";
export type { Role } from "./app/running.js";
export type { QuotaReport } from "./models/quota-report.js";
