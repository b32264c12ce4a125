import { otherAuthorsIn } from "../../state/chatter/authors.js";
import type { Entry } from "../../state/sessions/transcript.js";
import { currentSummary, shownEntries } from "./history.js";
import { isAutomaticNote, isFromOutside } from "./turn-note.js";

/** Stands for whoever wrote what a program or a hook has posted. */
export const OUTSIDER = "outsider";
/** Stands for the authors of a summary that does not list them all. */
export const UNLISTED = "unlisted";

const MAX_LISTED = 50;

/** Everyone whose words the model is shown in these entries, or in the summary that stands before them. */
export function authorsShown(entries: readonly Entry[], summary = currentSummary(entries)): string[] {
  const shown = shownEntries(entries).filter((entry) => entry?.type === "user");
  const senders = shown.flatMap(({ note, person }) => (isAutomaticNote(note) ? [] : person));
  // A thread can hang from a post, and the platform shows that as one of the bot's own messages.
  const hasPosts = shown.some(({ note, heard = [] }) => isFromOutside(note) || heard.some(({ isOwn }) => isOwn));
  const summarized = summary ? (summary.authors ?? [UNLISTED]) : [];
  return [...new Set([...senders, ...otherAuthorsIn(shown), ...summarized, ...(hasPosts ? [OUTSIDER] : [])])];
}

/** For a new summary of the first `count` entries of a history, which also takes in the summary before it. */
export function authorsSummarized(history: readonly Entry[], count: number): string[] {
  const authors = authorsShown(history.slice(0, count), currentSummary(history));
  return authors.length <= MAX_LISTED ? authors : [UNLISTED, ...authors.filter((author) => author === OUTSIDER)];
}
