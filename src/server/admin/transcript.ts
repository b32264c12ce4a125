import type { Secrets } from "../../base/logging/secrets.js";
import { clip } from "../../base/text.js";
import type { Texts } from "../../base/texts/catalog.js";
import { ratingsIn, type StoredRating } from "../../state/feedback/ratings.js";
import { type Entry, readKeptTranscript, transcriptLength } from "../../state/sessions/transcript.js";
import type { Handlers } from "../api/dispatch.js";
import { MAX_PAGE_CHARS } from "../api/limits.js";
import type { TranscriptRow } from "../api/shapes.js";
import { localeOf, requireSession } from "./sessions.js";

const MAX_TOOL_TEXT = 10_000;
// Months of silent heartbeats can lie between two messages. A page then comes back short, with a `next`.
const MAX_READS = 50;

export const TRANSCRIPT: Handlers<"sessions.transcript"> = {
  /** Walks backwards, and so meets each withdrawal before the entries that it hides. A turn that failed is shown all the same. */
  async "sessions.transcript"(call, { key, before = Number.POSITIVE_INFINITY, limit, includeWithdrawn }) {
    const { store, secrets } = call.parts;
    await requireSession(call, key);
    const texts = call.parts.registry.catalog.texts(localeOf(call));
    const rows: TranscriptRow[] = [];
    let end = Math.min(before, await transcriptLength(store, key));
    let start = 0;
    let chars = 0;
    const hasRoom = () => rows.length < limit && chars < MAX_PAGE_CHARS;

    for (let reads = 0; end > start && hasRoom() && reads < MAX_READS; reads += 1) {
      const wanted = Math.max(0, end - limit);
      const { from, values: entries } = await readKeptTranscript(store, key, { from: wanted, limit: end - wanted });
      if (from > wanted) start = from;
      while (end > from && hasRoom()) {
        end -= 1;
        const entry = entries[end - from];
        if (entry?.type === "withdrawn" && !entry.failure && !includeWithdrawn) end -= entry.count;
        else if (entry) {
          const added = toRows(entry, end, secrets, texts);
          rows.push(...added);
          chars += JSON.stringify(added).length;
        }
      }
    }
    const ratings = await ratingsIn(store, key);
    return { entries: rows.reverse().map((row) => withRatings(row, ratings)), next: end > start ? end : undefined };
  },
};

function withRatings(row: TranscriptRow, all: readonly StoredRating[]): TranscriptRow {
  const own = all.filter(({ position }) => position === row.position);
  if (row.type !== "assistant" || own.length === 0) return row;
  return { ...row, ratings: own.map(({ person, rating, atMs }) => ({ person, rating, atMs })) };
}

/** Leaves out what only a provider needs. */
function toRows(entry: Entry & { atMs?: number }, position: number, secrets: Secrets, texts: Texts): TranscriptRow[] {
  const at = { position, atMs: entry.atMs };
  const ofTool = (text: string) => clip(secrets.mask(text), MAX_TOOL_TEXT);
  // Whoever may read must not learn a token that an owner has pasted.
  const said = (text: string) => secrets.maskKnown(text);

  switch (entry.type) {
    case "user": {
      const { type, text, person, source, images = [] } = entry;
      return [{ ...at, type, text: said(text), person, source, images: images.length }];
    }
    case "assistant": {
      const { type, text, reasoning, model, usage } = entry;
      const toolCalls = entry.toolCalls.map((call) => ({ name: call.name, arguments: ofTool(call.arguments) }));
      return [{ ...at, type, text: said(text), reasoning: reasoning && said(reasoning), toolCalls, model, usage }];
    }
    case "tool": {
      const verdicts = entry.verdicts?.map(({ by, isApproved }) => ({ by, isApproved }));
      return [{ ...at, type: "tool", name: entry.name, text: ofTool(entry.text), failed: entry.failed, verdicts }];
    }
    case "compaction":
      return [{ ...at, type: "compaction", summary: said(entry.summary) }];
    case "stopped":
      return [{ ...at, type: "stopped", text: entry.text && said(entry.text) }];
    case "withdrawn": {
      const { failure: reason, count } = entry;
      if (!reason) return [{ ...at, type: "withdrawn", count }];
      return [{ ...at, type: "failed", reason, text: texts.failure[reason], isWithdrawn: count > 0 }];
    }
    case "reset":
      return [{ ...entry, ...at }];
    default:
      return [];
  }
}
