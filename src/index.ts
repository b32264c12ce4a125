// Building a bot
export { type Bot, type BotOptions, createBot } from "./bot.js";
// Writing a channel
export {
  type Channel,
  type ChannelContext,
  type Conversation,
  defineChannel,
  type Format,
  type InboundMessage,
  type MessageKind,
  type OutboundMessage,
  type Preview,
  type Receipt,
  type Sender,
} from "./channel/channel.js";
export { type ChannelSettings, type ChannelType, channelSettings, checkChannelOptions } from "./channel/settings.js";
export { credential, httpUrl } from "./config/values.js";
export { type Directive, type DirectiveOptions, defineDirective } from "./directives/directive.js";
export { NatterError, type NatterErrorOptions } from "./errors.js";
export { type Markup, type RichText, renderMarkup, renderPlainText, type Span } from "./markdown/rich-text.js";
export { definePlugin, type Plugin, type PluginApi, type TurnStart } from "./plugins/plugin.js";
export { ModelFailure } from "./providers/failure.js";
export { resolveClaudeThinkingProfile } from "./providers/profiles/claude.js";

// Writing a provider
export {
  defineProvider,
  type ModelFacts,
  type ModelReply,
  type ModelRequest,
  type Provider,
  type ThinkingContext,
} from "./providers/provider.js";
export type { ThinkingLevel, ThinkingProfile } from "./providers/thinking.js";
export type { JobRequest, JobSummary, Jobs } from "./schedule/jobs.js";
export type { Translation } from "./texts/catalog.js";
export { defineTool, type Tool, type ToolContext } from "./tools/tool.js";
export type { Usage } from "./usage/usage.js";
