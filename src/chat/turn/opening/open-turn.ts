import { shownEntries } from "../../../agent/context/history.js";
import { startupNotes } from "../../../agent/memory/startup.js";
import { inSlices } from "../../../base/slices.js";
import { localDate, SECOND_MS } from "../../../base/time.js";
import { hasFiles, type MessageEntry } from "../../../state/sessions/inbox.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import { isBlank } from "../../directives/scan.js";
import { finishTurn } from "../closing/finish.js";
import type { Turn } from "../turn.js";
import { readEarlierMessages } from "./earlier-messages.js";
import { refuseIfSpent } from "./early-refusal.js";
import { runHooks } from "./hooks.js";
import { openResumed } from "./resume.js";
import { openRetry } from "./retry.js";
import { openMessages, userEntry } from "./user-entries.js";

const FRESH_MS = 2 * SECOND_MS;

/**
 * Opens attachments, lets plugins have their say, and puts the person's messages in the transcript.
 * If that leaves nothing to answer, it ends the turn and resolves with `false`.
 */
export async function openTurn(
  turn: Turn,
  asked: readonly MessageEntry[],
  restartTimeLimit: () => void,
): Promise<boolean> {
  if (asked[0]?.retries !== undefined) return openRetry(turn, asked[0]);
  if (asked[0]?.resumes) return openResumed(turn, asked[0], asked[0].resumes);

  const { parts, session } = turn;
  const opens = opensConversation(turn);
  const around = await readEarlierMessages(turn, asked, { opens });
  // A question with no file of its own is likely to be about the one that its thread hangs from.
  const lender = around.first?.attachments?.length && !asked.some(hasFiles) ? around.first : undefined;
  const messages = asked.map((message, i) =>
    lender && i === 0 ? { ...message, attachments: lender.attachments, borrowsFrom: lender.id } : message,
  );
  await refuseIfSpent(turn, messages);

  // A file or a plugin that brings the process down must count against the message too. For plugins, which every turn
  // has, the count starts only at the second try, which spares the usual turn a commit.
  const openingFiles = messages.some(hasFiles);
  if (openingFiles || (parts.registry.beforeTurn.length > 0 && mayHaveBeenTried(turn))) {
    await session.commit({ progress: { turn: turn.amend({ openingFiles }) } });
  }

  const { opened, send } = await openMessages(turn, messages, restartTimeLimit);

  if (opened.every(({ message, hasContent }) => !hasContent && isBlank(message.text)) && send.length > 0) {
    // The next message may ask about a file that was kept, so the model is left a note of where it is.
    const append = opened.filter(({ hasKept }) => hasKept).map((each) => userEntry(turn, each));
    const step = { append, send, finish: turn.checkpoint.entryCount };
    await finishTurn(parts, session, { kind: "failed", reason: "empty" }, step);
    return false;
  }

  const said = messages.map(({ text }) => text).join("\n\n");
  const { context, trace } = await runHooks(turn, said, opens ? await recentNotes(turn) : []);
  const append = opened.map(
    (each, i): Entry => ({
      ...userEntry(turn, each, i === 0 ? [...around.notes, ...context] : []),
      ...(i > 0 && { joins: true }),
      ...(isRestOfText(messages[i - 1], each.message) && { note: "" }),
      ...(i === 0 && around.heard.length > 0 && { heard: around.heard }),
      ...(opens && { opens }),
    }),
  );
  await session.commit({
    append,
    send,
    changes: around.changes,
    progress: { turn: turn.amend({ trace, openingFiles: undefined }) },
  });
  // An interruption that has been waiting for the files refuses this commit, before a model is paid.
  if (openingFiles) await session.commit({});
  return true;
}

/** No note may stand in the middle of a text that the platform has cut. */
function isRestOfText(before: MessageEntry | undefined, message: MessageEntry): boolean {
  if (!before?.cut || message.follows !== before.messageId) return false;
  return !message.forwarded && !hasFiles(message) && message.quote?.text === (message.quote && before.quote?.text);
}

/** After a crash, a message is older than the process, or has waited for the dead worker's lock to lapse. */
function mayHaveBeenTried({ parts: { store }, session: { head } }: Turn): boolean {
  const ageMs = Math.abs(store.now() - head.acceptedAtMs);
  return ageMs > Math.min(performance.now(), FRESH_MS);
}

function opensConversation({ session: { head, history, progress } }: Turn): boolean {
  // A turn that may be hidden afterwards would take the notes with it.
  if (head.policy.answer === "conclusion" || progress.compactions > 0) return false;
  return !shownEntries(history).some((entry) => entry?.type === "user" && entry.opens);
}

async function recentNotes({ parts: { config, store, timeZone }, resources }: Turn): Promise<string[]> {
  const limits = config.agents.defaults.startupContext;
  if (!limits.enabled || !resources.memory.hasNotes) return [];
  return inSlices(startupNotes(resources.space, localDate(store.now(), timeZone), limits));
}
