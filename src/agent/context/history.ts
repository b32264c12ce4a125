import { head } from "../../base/text.js";
import type { Image, Message, Model, ToolCall } from "../../core/provider/provider.js";
import { promptTokens } from "../../core/provider/usage.js";
import { readArguments } from "../../models/providers/messages.js";
import { estimateMessages } from "../../models/providers/tokens.js";
import type { Entry, UserEntry } from "../../state/sessions/transcript.js";
import { heardLines, withoutQuote } from "./turn-note.js";

const NO_RESULT = "The turn ended before this call returned. It may or may not have taken effect.";
const TRIMMED = "\n[The rest was trimmed to save room. Call again if you need it.]";
const STOPPED = "(The user stopped this reply.)";
const DELETED = "(This message was deleted.)";
const FILES_DELETED = "[This was about the files of a message that was deleted.]";
const SPOKEN = new Set<Entry["type"]>(["user", "assistant", "tool", "stopped"]);

/**
 * What a model is shown of a transcript. Whatever happened, the result is one that providers accept: every tool call
 * has its result, and no two user messages are adjacent.
 */
export function toMessages(entries: readonly Entry[], provider: string): Message[] {
  const messages: Message[] = [];
  let unanswered: ToolCall[] = [];

  const closeCalls = () => {
    for (const { id, name } of unanswered)
      messages.push({ role: "tool", callId: id, name, text: NO_RESULT, failed: true });
    unanswered = [];
  };
  const sayAsUser = (text: string, images: Image[] = []) => {
    closeCalls();
    const last = messages.at(-1);
    if (last?.role !== "user") messages.push({ role: "user", text, images });
    else Object.assign(last, { text: `${last.text}\n\n${text}`, images: [...(last.images ?? []), ...images] });
  };

  const compaction = currentSummary(entries);
  if (compaction) sayAsUser(`[Summary of the conversation so far]\n${compaction.summary}`);
  if (compaction?.rules) sayAsUser(`[From AGENTS.md, still in force]\n${compaction.rules}`);

  const repairedAt = entries.findLastIndex((entry) => entry.type === "repair" && entry.provider === provider);
  // A signature may cover all that came before it, which a rewrite changes.
  const signedFrom = Math.max(repairedAt, entries.findLastIndex(isRewrite));

  for (const [position, entry] of shownEntries(entries).entries()) {
    if (!entry) continue;
    if (entry.type === "user")
      sayAsUser([...heardLines(entry.heard), entry.note || [], entry.text].flat().join("\n"), entry.images);
    if (entry.type === "tool") {
      unanswered.shift();
      const { callId, name, text, failed, images } = entry;
      messages.push({ role: "tool", callId, name, text, failed, images });
    }
    if (entry.type === "stopped") {
      closeCalls();
      messages.push({ role: "assistant", text: entry.text ? `${entry.text}\n\n${STOPPED}` : STOPPED, toolCalls: [] });
    }
    if (entry.type === "assistant") {
      closeCalls();
      const isOwn = entry.model.startsWith(`${provider}/`);
      messages.push({
        role: "assistant",
        model: entry.model,
        text: entry.text,
        toolCalls: entry.toolCalls.map(replayable),
        reasoning: isOwn && position > repairedAt ? entry.reasoning : undefined,
        replay: isOwn && position > signedFrom ? entry.replay : undefined,
      });
      unanswered = [...entry.toolCalls];
    }
  }
  closeCalls();
  return messages;
}

/** Whether it changes what the model is shown of the entries before it. */
export const isRewrite = ({ type }: Entry) => type === "compaction" || type === "trim" || type === "hidden";

/** Whether it is a part of the conversation, and no record about other entries. */
export const isSpoken = ({ type }: Entry) => SPOKEN.has(type);

/** The latest summary. It holds even if its turn was withdrawn, but not if it has been hidden. */
export function currentSummary(entries: readonly Entry[]) {
  const hidden = hiddenIn(entries);
  const summary = entries.findLast((entry, i) => entry.type === "compaction" && !hidden.has(i));
  return summary?.type === "compaction" ? summary : undefined;
}

/** The indexes of the hidden ones among consecutive entries. */
export function hiddenIn(entries: readonly Entry[]): Set<number> {
  const indexes = entries.flatMap((entry, i) =>
    entry.type === "hidden" ? entry.positions.map((position) => position - entry.at + i) : [],
  );
  return new Set(indexes.filter((index) => index >= 0));
}

/**
 * The entries as the model sees them: with trims applied, and gaps for those withdrawn or hidden, so that each entry
 * keeps its position.
 */
export function shownEntries(entries: readonly Entry[]): (Entry | undefined)[] {
  const shown: (Entry | undefined)[] = [...entries];
  for (const [position, entry] of entries.entries()) {
    if (entry.type === "withdrawn") shown.fill(undefined, Math.max(0, position - entry.count), position);
    if (entry.type !== "trim") continue;

    for (let i = Math.max(0, position - entry.count); i < position - entry.spared; i += 1) {
      const result = shown[i];
      if (result?.type === "tool") shown[i] = { ...result, text: trimmed(result.text, entry.maxChars) };
    }
  }
  const deleted = new Set(entries.flatMap((entry) => (entry.type === "hidden" && entry.heardIds) || []));
  for (const [i, entry] of deleted.size > 0 ? shown.entries() : []) {
    if (entry?.type === "user") shown[i] = withoutDeleted(entry, deleted);
  }
  // Backwards, as what stands in for a message depends on what is left after it.
  for (const index of [...hiddenIn(entries)].sort((a, b) => b - a)) shown[index] = standInAt(shown, index);
  return shown;
}

/** A message without those of the others' words that it brought which have been deleted since. */
export function withoutDeleted(entry: UserEntry, deleted: ReadonlySet<string>): UserEntry {
  const { borrowed } = entry;
  const kept = borrowed && deleted.has(borrowed.id) ? withoutFiles(entry, borrowed.noteChars) : entry;
  const { heard, quoteId, note } = kept;
  return {
    ...kept,
    heard: heard?.filter(({ id }) => !deleted.has(id)),
    note: quoteId !== undefined && deleted.has(quoteId) ? withoutQuote(note) : note,
  };
}

function withoutFiles({ images, borrowed, note, ...entry }: UserEntry, noteChars: number): UserEntry {
  return { ...entry, note: `${note.slice(0, note.length - noteChars)}\n${FILES_DELETED}` };
}

/** Providers refuse an answer with no question before it, so a hidden message that is still answered leaves a mark. */
function standInAt(shown: readonly (Entry | undefined)[], index: number): Entry | undefined {
  const entry = shown[index];
  if (entry?.type !== "user") return undefined;
  const next = shown.find((later, i) => i > index && later && isSpoken(later));
  if (!next || next.type === "user") return undefined;
  const { person, joins, heard } = entry;
  return { type: "user", note: "[deleted]", text: DELETED, person, joins, heard };
}

export function trimmed(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : head(text, maxChars - TRIMMED.length) + TRIMMED;
}

/** Many servers refuse a history in which a call's arguments are not a JSON object. */
function replayable(call: ToolCall): ToolCall {
  return readArguments(call.arguments) ? call : { ...call, arguments: "{}" };
}

/** The provider's count of the latest request and an estimate of what has come since, if that count still holds. */
export function refineEstimate(estimate: number, entries: readonly Entry[], { ref, provider }: Model): number {
  const position = shownEntries(entries).findLastIndex((entry) => entry?.type === "assistant");
  const since = entries.slice(position);
  const [last] = since;
  if (last?.type !== "assistant" || last.model !== ref || !last.usage || since.some(isRewrite)) return estimate;

  const counted = promptTokens(last.usage) + estimateMessages(toMessages(since, provider));
  // Some local servers count only what they had not cached, or what they kept of a prompt that was too long.
  return counted < estimate / 2 ? estimate : counted;
}
