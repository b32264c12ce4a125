import { hasSubstance, SILENCE } from "../../agent/context/control-tokens.js";
import { withTimeLimit } from "../../base/abort.js";
import { formatTokens } from "../../models/usage/format.js";
import { notice } from "../../state/outbox/outbox.js";
import type { InboxEntry, MessageEntry } from "../../state/sessions/inbox.js";
import type { Suspicion } from "../../state/sessions/session.js";
import { settingsOf } from "../directives/settings.js";
import type { Parts } from "../services.js";
import { closeTurn } from "./closing/close-turn.js";
import { failureOf, OutOfTime } from "./closing/failure.js";
import type { CrashTrail } from "./drain/crash-trail.js";
import { CrashWatch, UNWATCHED } from "./drain/crash-watch.js";
import type { Gate } from "./drain/gate.js";
import type { Attempt } from "./drain/next-work.js";
import { type FencedSession, Superseded } from "./fenced-session.js";
import { prepareCompaction } from "./model/compact-step.js";
import { askModel } from "./model/model-step.js";
import { gatherMessages } from "./opening/gather.js";
import { openTurn } from "./opening/open-turn.js";
import { steer } from "./opening/steer.js";
import { runSteps } from "./steps.js";
import { noteDeathInTool, runToolCall } from "./tools/tool-step.js";
import { Turn } from "./turn.js";

interface Run {
  attempt: Attempt;
  /** The entry behind the head, if there was one. */
  following: InboxEntry | undefined;
  /** Told how many messages a turn answers, unless it is being resumed. */
  onGathered(count: number): void;
  gate: Gate;
  trail: CrashTrail;
  signal: AbortSignal;
}

/** Starts or resumes the turn for the head of the inbox. It rejects if it is cancelled, taken over or suspended. */
export async function runTurn(
  parts: Parts,
  session: FencedSession,
  { attempt, following, onGathered, gate, trail, signal: parent }: Run,
): Promise<void> {
  const { head } = session;
  const resumed = session.progress.turn;
  const messages = await gatherMessages(parts, session, following, parent);
  if (!resumed) onGathered(messages.length);

  // A directive can be on any part: in an album's caption, at the end of a long text, or in the comment on a forward.
  const directing = messages.findLast(({ inlineEdits = {} }) => Object.keys(inlineEdits).length > 0);
  const settings = settingsOf(parts, directing ?? head);
  const fresh = { entryCount: Math.max(1, messages.length), start: session.end, startedAtMs: parts.store.now() };
  const checkpoint = { ...(resumed ?? fresh), ...attempt, stops: head.stops };

  const timeLimit = { limitMs: settings.scope.agent.turnLimitMs, parent, reason: () => new OutOfTime() };
  await withTimeLimit(timeLimit, (signal, restartTimeLimit) => {
    const save = (suspicion: Suspicion) => session.commit({ progress: { turn: turn.amend({ suspicion }) } });
    const watch =
      attempt.attempts > 1
        ? new CrashWatch({ gate, trail, sessionKey: session.key, signal, suspicion: attempt.suspicion, save })
        : UNWATCHED;
    const turn: Turn = new Turn(parts, { session, settings, checkpoint, signal, watch });
    noteDeathInTool(turn);
    if (head.kind === "speak") return speakAnswer(turn, head.markdown);
    return head.kind === "compact" ? compactOnRequest(turn, head.focus) : answer(turn, messages, restartTimeLimit);
  });
}

/** Runs a turn until it ends or is parked, from wherever the transcript shows it to be. */
function answer(turn: Turn, messages: readonly MessageEntry[], restartTimeLimit: () => void): Promise<void> {
  return neverSilently(turn, async () => {
    const { session } = turn;
    if (turn.checkpoint.runningProgram) return closeTurn(turn, { failure: "program_cut_short" });
    const isOpened = session.turnEntries.some(({ type }) => type === "user");
    if (isOpened) await session.commit({ progress: { turn: turn.checkpoint } });
    else if (!(await openTurn(turn, messages, restartTimeLimit))) return;

    const end = await runSteps({
      maxSteps: turn.settings.scope.agent.maxSteps,
      entries: () => session.turnEntries,
      ask: () => steer(turn, restartTimeLimit).then(() => askModel(turn)),
      keep: (entry) => session.commit({ append: [entry], progress: { turn: turn.advance() } }),
      runCall: (call) => runToolCall(turn, call),
    });
    if (end === "parked") return;
    // Nobody answered the request for approval. Calling the model again would only make it ask once more.
    if (end === "expired") return closeTurn(turn, { failure: "approval_expired" });
    if (end === "step_limit") return closeTurn(turn, { failure: end });

    const { entry, ending } = end;
    const isTruncated = ending === "length";
    if (hasSubstance(entry.text)) return closeTurn(turn, { last: entry, isTruncated });
    // A model that has sent a file may have nothing to add.
    if (turn.checkpoint.fileCount && ending === "complete")
      return closeTurn(turn, { last: { ...entry, text: SILENCE } });
    // Providers refuse a history with an empty answer in it.
    session.noteCall(entry);
    return closeTurn(turn, isTruncated ? { isTruncated } : { failure: ending === "refusal" ? "refusal" : "empty" });
  });
}

function compactOnRequest(turn: Turn, focus: string): Promise<void> {
  return neverSilently(turn, async () => {
    const { session, texts } = turn;
    await session.commit({ progress: { turn: turn.checkpoint } });

    const done = await prepareCompaction(turn, { focus, keepRecent: true });
    const text = done
      ? texts.session.compacted(formatTokens(done.tokensBefore), formatTokens(done.tokensAfter))
      : texts.session.nothingToCompact;
    await session.commit({ ...done?.step, send: [notice(text)], finish: 1 });
  });
}

function speakAnswer(turn: Turn, markdown: string): Promise<void> {
  return neverSilently(turn, async () => (await import("./speak.js")).speak(turn, markdown));
}

/** Whatever goes wrong, the person gets a sentence, unless the turn was stopped or is to be resumed. */
async function neverSilently(turn: Turn, run: () => Promise<void>): Promise<void> {
  try {
    await turn.settings.scope.model.askServer?.((text) => turn.parts.log.warn(text));
    await turn.watch.begin();
    await run();
  } catch (caught) {
    const error: unknown = turn.signal.aborted ? turn.signal.reason : caught;
    if (error instanceof Superseded || (turn.signal.aborted && !(error instanceof OutOfTime))) throw error;
    await closeTurn(turn, { failure: failureOf(error, turn.parts.log) });
  } finally {
    turn.watch.end();
    turn.live.stop();
  }
}
