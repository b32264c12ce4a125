// biome-ignore-all assist/source/organizeImports: the exports go from everyday to expert.

// Writing a plugin
export {
  type AfterTurn,
  type BeforeTurn,
  definePlugin,
  type Plugin,
  type PluginApi,
  type TurnEnd,
  type TurnStart,
} from "./plugins/plugin.js";
export { type ConfigurablePlugin, configurablePlugin } from "./plugins/configurable.js";
export { defineTool, type Tool, type ToolContext, WithImages } from "./tools/tool.js";
export { type Directive, type DirectiveOptions, defineDirective } from "./directives/directive.js";
export type { JobRequest, JobSummary, Jobs } from "./schedule/jobs.js";
export type { Findings, Hit, Memory, SearchOptions } from "./memory/memory.js";
export type { Translation } from "./texts/catalog.js";
export { codeOf, messageOf, NatterError, type NatterErrorOptions } from "./errors.js";

// Writing a channel
export {
  type Channel,
  type ChannelContext,
  defineChannel,
  type Format,
  type IdShape,
  type Lead,
  type LeadQuery,
  type MenuItem,
  type MissedQuery,
} from "./channel/channel.js";
export type {
  Attachment,
  Button,
  Conversation,
  InboundMessage,
  MessageKind,
  OutboundMessage,
  Preview,
  Receipt,
  Sender,
} from "./channel/messages.js";
export { type Markup, type RichText, renderMarkup, renderPlainText, type Span } from "./markdown/rich-text.js";
export {
  allowFromMatching,
  type ChannelSettings,
  type ChannelType,
  channelSettings,
  checkChannelOptions,
} from "./channel/settings.js";
export { credential, httpUrl } from "./config/values.js";
export { placeOf } from "./channel/messages.js";
export { isFinal, retryDelayMs } from "./base/retry.js";
export { pause } from "./base/time.js";
export { head } from "./base/text.js";
export { lazily } from "./base/lazily.js";

// Writing a provider
export {
  defineProvider,
  type Message,
  type ModelFacts,
  type ModelReply,
  type ModelRequest,
  type Provider,
  type ThinkingContext,
  type ToolCall,
  type ToolSpec,
} from "./providers/provider.js";
export { type FailureKind, ModelFailure } from "./providers/failure.js";
export { resolveClaudeThinkingProfile } from "./providers/profiles/claude.js";
export type { ThinkingLevel, ThinkingPolicy, ThinkingProfile } from "./providers/thinking.js";
export type { ThinkingQuery } from "./providers/models.js";
export type { PriceListing, Prices } from "./prices/prices.js";
export type { Quota, QuotaContext, QuotaSource, QuotaWindow } from "./quotas/quota.js";
export type { Spend, Usage } from "./usage/usage.js";
