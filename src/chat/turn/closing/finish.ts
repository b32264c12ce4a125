import { isRewrite } from "../../../agent/context/history.js";
import { promptStandIn } from "../../../agent/context/turn-note.js";
import { spendOf } from "../../../core/provider/usage.js";
import type { Reply } from "../../../state/outbox/outbox.js";
import { leaveUnread } from "../../../state/sessions/history.js";
import type { Ending, TurnResult } from "../../../state/sessions/results.js";
import type { Stretch } from "../../../state/sessions/session.js";
import { type AssistantEntry, callsIn, type Entry } from "../../../state/sessions/transcript.js";
import { fileReplies } from "../../outbox/files.js";
import { deliveryOf } from "../../results.js";
import type { Parts } from "../../services.js";
import type { FencedSession, Step } from "../fenced-session.js";
import { needsReview } from "../review.js";
import { repliesIn } from "../steps.js";
import { NO_WORDS, type Words, writtenWords } from "./words.js";

export type FinishParts = Pick<Parts, "store" | "registry" | "queue" | "broadcast">;

interface LastStep extends Pick<Step, "append" | "progress" | "send" | "changes"> {
  finish: number;
  /** The model's final reply, which is not yet in the transcript. */
  last?: AssistantEntry;
  /** What the model said, once it is reviewed. A turn that is stopped or set aside has had no review. */
  words?: Words;
  /** The transcript already shows this failure. */
  isRepeat?: boolean;
}

/** Takes a message off the inbox, however it ended, and in the same commit hands its result to whoever wants it. */
export async function finishTurn(
  parts: FinishParts,
  session: FencedSession,
  ending: Ending,
  step: LastStep,
): Promise<void> {
  const { policy } = session.head;
  const { last, finish, words } = step;
  const result = () =>
    resultOf(session, ending, last, words ?? (needsReview(parts) ? NO_WORDS : writtenWords(session, last)));
  const delivery = policy.result && (await deliveryOf(parts, session, policy.result, result()));
  const send = delivery?.send ?? [...heldFiles(parts, session, ending), ...(step.send ?? [])];
  const answer = send.find(({ kind }) => kind === "answer")?.markdown;
  const { append, progress } = policy.answer === "conclusion" ? keepOnlyIfSaid(session, last, answer) : step;

  const evenIfCancelled = ending.kind === "stopped";
  const changes = [...(delivery?.changes ?? []), ...(step.changes ?? [])];
  const entries = step.isRepeat && !append?.length ? [] : markFailure(append, ending);
  await session.commit({ append: entries, progress, send, changes, finish, evenIfCancelled });
  for (const event of delivery?.events ?? []) parts.broadcast.publish(event);
}

/** Keeps the cause of a failure, for the operator. The model is not shown it. */
function markFailure(entries: Entry[] = [], ending: Ending): Entry[] {
  if (ending.kind !== "failed") return entries;
  const last = entries.at(-1);
  const failure = ending.reason;
  return last?.type === "withdrawn"
    ? entries.with(-1, { ...last, failure })
    : [...entries, { type: "withdrawn", count: 0, failure }];
}

/** A turn that fails between two tool calls still sends what the earlier ones attached. */
function heldFiles({ registry }: FinishParts, { head, progress }: FencedSession, ending: Ending): Reply[] {
  const files = ending.kind === "stopped" ? undefined : progress.turn?.files;
  return files ? fileReplies(files, head.locale, registry.catalog.texts(head.locale)) : [];
}

function resultOf(session: FencedSession, ending: Ending, last: AssistantEntry | undefined, words: Words): TurnResult {
  const entries = [...session.turnEntries, ...(last ? [last] : [])];
  return {
    ...ending,
    texts: words.texts,
    reasoning: words.reasoning,
    files: session.progress.turn?.files,
    model: repliesIn(entries).at(-1)?.model,
    spend: spendOf(callsIn(entries)),
  };
}

/** An answer that was sent stays in the history, so that it can be replied to. A turn that sent none is hidden. */
function keepOnlyIfSaid(session: FencedSession, last: AssistantEntry | undefined, answer: string | undefined): Step {
  const { head, turnEntries, end } = session;
  if (last && answer) {
    if (head.policy.history !== "none") return { append: [last] };
    // A turn that was not shown the history leaves only its answer there, as the chat may be someone else's.
    const { model, usage } = last;
    const said: Entry = { type: "assistant", text: answer, reasoning: "", toolCalls: [], model, usage };
    return { append: [{ type: "withdrawn", count: turnEntries.length }, promptStandIn(head), said] };
  }

  const adding = last ? [last] : [];
  const append: Entry[] = [...adding, { type: "withdrawn", count: turnEntries.length + adding.length }];
  // A summary or a trim that the turn happened to make is still needed.
  if (turnEntries.some(isRewrite)) return { append };
  const stretch: Stretch = [end - turnEntries.length, end + append.length];
  return { append, progress: { unread: leaveUnread(session.progress, stretch) } };
}
