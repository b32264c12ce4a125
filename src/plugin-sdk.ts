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
} from "./core/plugin/plugin.js";
export type { BeforeReply, OnMessage, Ruling } from "./core/plugin/rules.js";
export type { OwnStorage, StoredValues } from "./core/storage.js";
export { type ConfigurablePlugin, configurablePlugin } from "./core/plugin/configurable.js";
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
export type { JobRequest, JobSummary, Jobs } from "./core/tool/context.js";
export { type Expense, NotCharged } from "./core/tool/expense.js";
export type { SearchProvider, SearchRequest, SearchResult } from "./core/tool/search.js";
export type { Findings, Hit, Memory, SearchOptions } from "./core/tool/memory.js";
export type { Translation } from "./base/texts/catalog.js";
export { codeOf, messageOf, NatterError, type NatterErrorOptions } from "./base/errors.js";

// Writing a channel
export {
  type Channel,
  type ChannelContext,
  defineChannel,
  type FileLimits,
  type Format,
  type Lead,
  type LeadQuery,
  type ThreadQuery,
  type MenuItem,
  type MissedQuery,
  type RoleQuery,
} from "./core/channel/channel.js";
export type {
  Attachment,
  ChatDetails,
  Deletion,
  DraftSource,
  Feedback,
  Rating,
  EarlierMessage,
  Source,
  Button,
  Conversation,
  InboundMessage,
  MessageKind,
  NewFile,
  OutboundFile,
  OutboundMessage,
  Preview,
  Receipt,
  Sender,
} from "./core/channel/messages.js";
export {
  type Markup,
  type RichText,
  renderMarkup,
  renderPlainText,
  type Span,
  type Table,
} from "./base/markdown/rich-text.js";
export {
  allowFromMatching,
  type ChannelSettings,
  channelSettings,
  checkChannelOptions,
} from "./core/channel/settings.js";
export type { ChannelType } from "./core/channel/channel-type.js";
export { credential, httpUrl } from "./core/config/values.js";
export { placeOf } from "./core/channel/messages.js";
export { isFinal, retryDelayMs } from "./base/retry.js";
export { pause } from "./base/time.js";
export { head } from "./base/text.js";
export { httpRequest, readBody } from "./base/http-request.js";
export { lazily } from "./base/lazily.js";
export { LookUps } from "./base/look-ups.js";
export { proxyDispatcher } from "./base/proxy/proxy.js";
export { clipLine } from "./base/text.js";
export { ratingOf } from "./core/channel/messages.js";
export { Recent } from "./base/recent.js";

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
} from "./core/provider/provider.js";
export { type FailureKind, ModelFailure } from "./core/provider/failure.js";
export { resolveClaudeThinkingProfile } from "./models/providers/profiles/claude.js";
export type { ThinkingLevel, ThinkingPolicy, ThinkingProfile } from "./core/provider/thinking.js";
export type { ThinkingQuery } from "./core/provider/provider.js";
export type { PriceListing, Prices } from "./core/provider/prices.js";
export type { Quota, QuotaContext, QuotaSource, QuotaWindow } from "./core/provider/quota.js";
export type { Spend, Usage } from "./core/provider/usage.js";
