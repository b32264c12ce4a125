import type { Image, Replay, ToolCall } from "../../core/provider/provider.js";
import type { CallRecord } from "../../core/provider/usage.js";
import { appendTo, type Change, type Page, readKept, readLog, type Store } from "../../storage/backend.js";
import type { Verdict } from "./approval.js";
import { transcriptKey } from "./keys.js";
import type { Policy } from "./policy.js";
import type { Failure } from "./results.js";
import type { OverrideEdits } from "./session.js";

/** A message that a turn was given besides those that it answers: chatter, or part of the thread. */
export interface Heard {
  /** The platform's id for it. */
  id: string;
  /** Its author, as `telegram:123`. */
  person: string;
  name?: string;
  text: string;
  atMs: number;
  /** How often it has been edited since it was kept. */
  edits?: number;
  /** The bot itself said it. */
  isOwn?: boolean;
}

/** Whose words a message brought to the model, besides its sender's. */
export interface OthersWords {
  heard?: Heard[];
  /** The authors of what it quotes or forwards. One whom the platform does not name is `telegram:unknown` or the like. */
  quoted?: string[];
  /** The platform's id for the message that it quotes. */
  quoteId?: string;
  /** Its files are those of the message with this id. They are its `images`, and the last `noteChars` of its note. */
  borrowed?: { id: string; noteChars: number };
}

/** An entry keeps its position, and only erasing changes it. What the model is shown of it is worked out in `context/history.ts`. */
export type Entry =
  | UserEntry
  /** `isCopy` marks one that repeats the calls of a shelved turn, and so cost nothing. */
  | ({
      type: "assistant";
      text: string;
      reasoning: string;
      toolCalls: ToolCall[];
      replay?: Replay;
      isCopy?: true;
    } & CallRecord)
  /** `notRun` marks a call that was never started, as it lacked approval. `verdicts` say who decided on it. */
  | {
      type: "tool";
      callId: string;
      name: string;
      text: string;
      failed: boolean;
      images?: Image[];
      notRun?: true;
      verdicts?: Verdict[];
    }
  /** A model call that left nothing for the history: it was cut short, or it wrote a summary. */
  | ({ type: "call" } & CallRecord)
  /** `text` is what the model had written of the reply that was broken off. */
  | { type: "stopped"; text?: string }
  /**
   * Hides this many entries before it from the model, as they would make every later request fail. With `failure` it ends a
   * turn that failed, which an operator is shown, and may hide nothing.
   */
  | { type: "withdrawn"; count: number; failure?: Failure }
  /** This provider refused its own earlier reasoning, so none from before this point is sent to it again. */
  | { type: "repair"; provider: string }
  /**
   * Stands for everything before the position `end`, which became the session's `historyStart`. Version 0.2.0 stored no
   * `end`. `rules` are sections of AGENTS.md to say again, and `authors` are those whose words it was made from.
   */
  | { type: "compaction"; summary: string; rules?: string; end?: number; authors?: string[] }
  /** Takes the entries at these transcript positions out of the model's view for good. `at` is its own position. */
  | {
      type: "hidden";
      at: number;
      positions: number[];
      /** The ids of messages to take out of what any entry has `heard`, quotes or has `borrowed`. */
      heardIds?: string[];
    }
  | Trim
  | { type: "reset" };

export interface UserEntry extends OthersWords {
  type: "user";
  text: string;
  /** What Natter told the model along with the text: the time, the thinking level and the like. */
  note: string;
  person: string;
  /** What brought it, if no person wrote it to the bot. A `post` is something that the chat was sent. */
  source?: Exclude<Policy["cause"], "chat"> | "post";
  /** The platform's ids of the messages that it holds: its own, and then the original's if it is a forward. */
  messageIds?: string[];
  images?: Image[];
  /** Marks a conversation's first message from a person, which is the one that gets the recent notes. */
  opens?: true;
  /** Marks a message that is answered in the same turn as the one before it. */
  joins?: true;
  /** The directives that were beside it, and the lines of `note` that came from directives. */
  inlineEdits?: OverrideEdits;
  instructions?: readonly string[];
}

export type AssistantEntry = Extract<Entry, { type: "assistant" }>;

/** Shortens the tool results among the `count` entries before it, less the last `spared`. It cannot be withdrawn. */
export interface Trim {
  type: "trim";
  maxChars: number;
  count: number;
  spared: number;
}

export function readTranscript(store: Store, session: string, from: number, limit?: number): Promise<Entry[]> {
  return readLog(store, transcriptKey({ session }), { from, limit });
}

/** As `readTranscript`, but starts at the oldest entry that is kept if `from` has been trimmed. */
export function readKeptTranscript(store: Store, session: string, page: Required<Page>) {
  return readKept<Entry>(store, transcriptKey({ session }), page);
}

/** `before` must not be past the session's `historyStart`, as a turn reads all from there on. */
export function trimTranscript(session: string, before: number): Change {
  return { op: "trim", log: transcriptKey({ session }), before };
}

export const transcriptLength = (store: Store, session: string) => store.length(transcriptKey({ session }));

export function appendToTranscript(session: string, entries: readonly Entry[], atMs: number): Change {
  return appendTo(
    transcriptKey({ session }),
    entries.map((entry) => ({ ...entry, atMs })),
  );
}

export function callsIn(entries: readonly Entry[]): CallRecord[] {
  return entries.flatMap((entry) =>
    entry.type === "call" || (entry.type === "assistant" && !entry.isCopy) ? entry : [],
  );
}

export function reasoningIn(entries: readonly Entry[]): string {
  return entries.flatMap((entry) => (entry.type === "assistant" && entry.reasoning.trim()) || []).join("\n\n");
}
