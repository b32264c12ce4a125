import { sourceOf } from "../../../agent/context/turn-note.js";
import { clip } from "../../../base/text.js";
import { type Spend, spendOf } from "../../../core/provider/usage.js";
import type { Reply } from "../../../state/outbox/outbox.js";
import { isNewMessage } from "../../../state/sessions/inbox.js";
import type { Ending, Failure } from "../../../state/sessions/results.js";
import { type AssistantEntry, callsIn, type Entry } from "../../../state/sessions/transcript.js";
import { elapsedSince } from "../../../storage/backend.js";
import { budgetMark, meansSpent } from "../../budgets/refusal.js";
import { tellOfSpentBudget } from "../../budgets/told-once.js";
import { fast, reasoning, think, trace, usage, verbose } from "../../directives/builtin.js";
import { closingReplies } from "../../reply/answer.js";
import { usageFooter } from "../../reply/footer.js";
import { latestContextTokens } from "../context-size.js";
import type { Turn } from "../turn.js";
import { finishTurn } from "./finish.js";
import { closeAndTellPlugins } from "./hooks.js";
import { queueSpeech } from "./to-speak.js";
import { withdrawTurn } from "./withdraw.js";
import { reviewedWords, type Words } from "./words.js";

/** Failures that the turn's own entries cause. Such a turn is hidden, or every later one would fail the same way. */
const POISONOUS: readonly Failure[] = ["rejected", "misconfigured", "context_overflow", "refusal"];

const MAX_REFUSED_CHARS = 300;

interface Close {
  last?: AssistantEntry;
  failure?: Failure;
  isTruncated?: boolean;
}

/** What a turn came to. */
interface Summary {
  spend: Spend;
  contextTokens: number | undefined;
  /** A spent budget stopped it before its first call. */
  isTurnedAway: boolean;
}

export function closeTurn(turn: Turn, close: Close): Promise<void> {
  return closeAndTellPlugins(turn, close, () => storeEnding(turn, close));
}

/** Stores the turn's last entry together with all that it sends, and takes its messages off the inbox. */
async function storeEnding(turn: Turn, close: Close): Promise<void> {
  const { parts, session, settings, checkpoint } = turn;
  const { last, failure } = close;
  const append: Entry[] = last ? [last] : [];
  const entries = [...session.turnEntries, ...append];
  const summary = sumUp(turn, entries, failure);
  const { spend, contextTokens, isTurnedAway } = summary;

  const telling = isTurnedAway && failure ? await tellOfSpentBudget(parts, session.head, failure) : [];
  // A refusal that is not told again is not kept again either, or each would make the next one cost more.
  const isRepeat = !telling;

  // Messages that a budget turned away would otherwise pile up, and be paid for once it renews.
  const isWithdrawn = isTurnedAway || (failure && POISONOUS.includes(failure));
  const withdrawal = isWithdrawn ? withdrawTurn(session, [...(isRepeat ? [] : unopened(turn)), ...append]) : undefined;
  const model = settings.scope.model.ref;
  const lastReply = spend.calls > 0 ? { model, spend, trace: checkpoint.trace ?? [] } : session.progress.lastReply;

  const words = await reviewedWords(turn, last, { showsReasoning: showsReasoning(turn) });
  const reason = failure ?? (words.isReviewFailed ? "internal" : undefined);
  const ending: Ending = last && !reason ? { kind: "answered" } : { kind: "failed", reason: reason ?? "empty" };
  const send = telling ? repliesFor(turn, summary, words, { ...close, failure: reason }) : [];
  const toSpeak = queueSpeech(turn, send);
  await finishTurn(parts, session, ending, {
    last,
    words,
    isRepeat,
    append: withdrawal?.append ?? append,
    send,
    changes: [...toSpeak, ...(telling ?? [])],
    progress: { ...withdrawal?.progress, contextTokens, lastReply },
    finish: checkpoint.entryCount,
  });
  if (toSpeak.length > 0) await parts.queue.wake(session.key);
}

/** The start of a message that was turned away before it was stored, so that the operator can see what was refused. */
function unopened({ session: { head, turnEntries } }: Turn): Entry[] {
  if (turnEntries.length > 0 || !isNewMessage(head)) return [];
  const { text, person } = head;
  return [{ type: "user", text: clip(text, MAX_REFUSED_CHARS), note: "", person, ...sourceOf(head) }];
}

function sumUp({ session }: Turn, entries: readonly Entry[], failure: Failure | undefined): Summary {
  const said = entries.filter((entry) => entry.type === "assistant");
  const spend = spendOf(callsIn(entries));
  const unstored = entries.slice(session.turnEntries.length);
  return {
    spend,
    contextTokens: said.length === 0 ? session.progress.contextTokens : latestContextTokens(session, unstored),
    isTurnedAway: failure !== undefined && meansSpent(failure) && spend.calls === 0,
  };
}

function showsReasoning({ settings, live }: Turn): boolean {
  const visibility = settings.get(reasoning);
  // Where a stream had no preview to show in, the person still asked to see the reasoning.
  return visibility === "on" || (visibility === "stream" && !live.showsOutput);
}

function repliesFor(turn: Turn, summary: Summary, words: Words, { failure, isTruncated }: Close): Reply[] {
  const { session, settings, texts, checkpoint } = turn;
  const truncation = isTruncated ? texts.turn.truncated : undefined;

  return closingReplies(
    {
      messageId: session.head.messageId,
      texts: words.unsent,
      reasoning: showsReasoning(turn) ? words.reasoning : "",
      footer: footerFor(turn, summary),
      trace: settings.get(trace) === "on" ? (checkpoint.trace ?? []) : [],
      remark: failure ? texts.failure[failure] : truncation,
      ...budgetMark(failure),
      endedBy: failure === "refusal" || failure === "step_limit" ? failure : isTruncated ? "length" : undefined,
    },
    texts,
  );
}

function footerFor(
  { parts, settings, texts, checkpoint }: Turn,
  { spend, contextTokens }: Summary,
): string | undefined {
  const levels = {
    think: settings.shown(think),
    fast: settings.shown(fast),
    verbose: settings.shown(verbose),
    reasoning: settings.shown(reasoning),
  };
  const durationMs = elapsedSince(parts.store, checkpoint.startedAtMs);
  const facts = { model: settings.scope.model, levels, spend, contextTokens, durationMs };
  return usageFooter(settings.get(usage), facts, { template: parts.config.messages.usageTemplate, texts });
}
