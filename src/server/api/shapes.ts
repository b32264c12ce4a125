import type { ChannelState } from "../../chat/stats.js";
import type { Spend, Usage } from "../../core/provider/usage.js";
import type { Cap } from "../../state/budgets/meters.js";
import type { Ban } from "../../state/moderation/bans.js";
import type { Fate } from "../../state/outbox/tracking.js";
import type { ReviewItem } from "../../state/people/erased.js";
import type { Run } from "../../state/schedules/runs.js";
import type { Failure } from "../../state/sessions/results.js";
import type { UserEntry } from "../../state/sessions/transcript.js";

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
  /** The name of its person, or the title of its group. */
  name?: string;
  username?: string;
  /** Whom it is with, for a direct chat. */
  person?: string;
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
  /** The name that it was given, or else the start of the first thing said in it. */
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
  | { type: "user"; text: string; person: string; source?: UserEntry["source"]; images: number }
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
  /** Ends a turn that failed. With `isWithdrawn`, the model is no longer shown that turn. */
  | { type: "failed"; reason: Failure; text: string; isWithdrawn: boolean }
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
  /** Whether it turns calls away. That begins before it is full, as the whole of a call must fit. */
  isRefusing: boolean;
  /** The person's. */
  name?: string;
  /** The groups in which it holds, if it does not in all of the person's chats. */
  onlyIn?: string[];
}

export interface Person {
  /** As `telegram:123`. */
  person: string;
  name?: string;
}

export interface PersonRow extends Person {
  username?: string;
  /** Whether a pairing admits them. The configuration may admit others. */
  isApproved: boolean;
  isOwner: boolean;
  bans: Ban[];
  /** Their own caps, the fullest first. */
  budgets: BudgetRow[];
}

export type { ReviewItem };

/** What is stored of a person. `review` is what their last erasure left for the operator to look at. */
export interface PersonDetails extends PersonRow {
  ownSessions: string[];
  /** Those of groups, and of whoever has quoted them. */
  sharedSessions: string[];
  files: number;
  jobs: number;
  spend: Spend;
  erasedAtMs?: number;
  review: ReviewItem[];
}

export type RunRow = Omit<Run, "outcome"> & { outcome: Run["outcome"] | Fate; summary: string };

export interface JobRow {
  id: string;
  prompt: string;
  when: string;
  dueAtMs: number;
  /** Whose job it is. */
  person: string;
  /** Where it posts, as `cron.add` takes that. */
  to: string;
  account: string;
  thread?: string;
  /** The platform's id for that chat, and the name of its person or its group. */
  chat: string;
  chatName?: string;
  /** When it runs, as `cron.add` takes that. */
  timing: { kind: "at" | "every" | "cron"; text: string };
  timeZone: string;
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
  /** All of it, also where the first `piecesSent` messages of it have arrived. */
  text: string;
  piecesSent: number;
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
