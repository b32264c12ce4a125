import type { ChannelState } from "../../chat/stats.js";
import type { Spend, Usage } from "../../core/provider/usage.js";
import type { Cap } from "../../state/budgets/meters.js";
import type { ReviewItem } from "../../state/people/erased.js";
import type { Run } from "../../state/schedules/runs.js";

export type Scope = "operator.read" | "operator.write" | "operator.admin";

export interface Choice {
  id: string;
  /** The provider's own word if it has one, and otherwise the id. */
  label: string;
}

export interface Thinking {
  thinkingLevels: Choice[];
  thinkingOptions: string[];
  /** The level in effect without an override. */
  thinkingDefault: string;
}

/** Each record is by directive name, such as `think` or `model`. */
export interface SettingsView extends Thinking {
  overrides: Record<string, string>;
  effective: Record<string, string>;
  /** What each would be if its own override were cleared. */
  inherited: Record<string, Choice>;
  options: Record<string, Choice[]>;
  contextWindow: number;
}

export interface SessionRow extends SettingsView {
  key: string;
  agentId: string;
  channelId: string;
  /** Who it is with, for a direct chat. */
  name?: string;
  /** For a web chat: whose it is, and what `chat.*` calls it. */
  web?: { user: string; chat: string };
  activeAtMs?: number;
  /** Present while a human has taken the conversation over. */
  pause?: { untilMs?: number };
  /** Absent if the provider did not say. */
  contextTokens?: number;
  compactions: number;
  /** Whether a turn is running or waiting. */
  busy: boolean;
}

export interface ModelRow extends Thinking {
  ref: string;
  name: string;
  alias?: string;
  contextWindow: number;
  input: readonly string[];
  hasFastRoute: boolean;
}

export interface ChatRow {
  chat: string;
  /** The start of the first thing said in it that is no command. */
  title?: string;
}

export type { ChatMessage } from "../../state/outbox/chat-log.js";

/** All the text so far. */
export interface ChatPreview {
  id: string;
  kind: "answer" | "thinking";
  markdown: string;
}

export type TranscriptRow = { position: number; atMs?: number } & (
  | { type: "user"; text: string; person: string; images: number }
  | {
      type: "assistant";
      text: string;
      reasoning: string;
      toolCalls: { name: string; arguments: string }[];
      model: string;
      usage?: Usage & { cost?: { nanoUsd: number } };
      ratings?: { person: string; rating: "up" | "down"; atMs: number }[];
    }
  /** `verdicts` say who approved or denied the call. */
  | { type: "tool"; name: string; text: string; failed: boolean; verdicts?: { by?: string; isApproved: boolean }[] }
  | { type: "compaction"; summary: string }
  | { type: "withdrawn"; count: number }
  | { type: "stopped"; text?: string }
  | { type: "reset" }
);

export interface MenuRow {
  name: string;
  description: string;
  choices: readonly string[];
  takesText: boolean;
}

export interface Status {
  uptimeMs: number;
  backend: "sqlite" | "redis";
  model: string;
  timeZone: string;
  channels: ({ account: string; waitingSessions: number; waitingChats: number } & ChannelState)[];
}

/** `limit` and `spent` count tokens, or billionths of a dollar. */
export interface BudgetRow extends Cap {
  spent: number;
  isEstimate: boolean;
}

export interface Person {
  /** As `telegram:123`. */
  person: string;
  name?: string;
}

export type { ReviewItem };

/** What is stored of a person. `review` is what their last erasure left for the operator to look at. */
export interface PersonDetails extends Person {
  ownSessions: string[];
  /** Those of groups, and of whoever has quoted them. */
  sharedSessions: string[];
  files: number;
  jobs: number;
  spend: Spend;
  erasedAtMs?: number;
  review: ReviewItem[];
}

export type RunRow = Run & { summary: string };

export interface JobRow {
  id: string;
  prompt: string;
  when: string;
  dueAtMs: number;
  person: string;
  chat: string;
  lastRun?: RunRow;
}

export interface HeartbeatRow {
  agentId: string;
  when: string;
  dueAtMs?: number;
  /** Oldest first. */
  beats: RunRow[];
}

export interface RunReport {
  summary: string;
  failed: boolean;
}

export interface UndeliveredRow {
  id: string;
  atMs: number;
  account: string;
  chat: string;
  reason: string;
  text: string;
}

export interface TurnReport {
  ok: boolean;
  text: string;
  model?: string;
  usage?: Usage;
  costUsd?: number;
  error?: string;
  /** What the turn said besides its answer. */
  remarks: string[];
}
