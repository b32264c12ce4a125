import type { Store } from "../../storage/backend.js";
import { type InboxEntry, type MessageEntry, readInbox } from "./inbox.js";
import { loadSession, type Session } from "./session.js";

// An inbox only grows at its end. So an edit or a deletion is an entry of its own, which is applied as the inbox is read.

/** A session and its first entries. The rest of the inbox is read only if something in it may revise those. */
export async function readRevisedInbox(
  store: Store,
  key: string,
  limit: number,
): Promise<{ session: Session; entries: InboxEntry[] }> {
  // The session first: its fence then vouches for everything read after it.
  const [session, first] = await Promise.all([loadSession(store, key), readInbox(store, key, { limit })]);
  const { revisedAtMs = 0, progress } = session;
  const readsOn = first.length === limit && first.some(({ acceptedAtMs }) => acceptedAtMs <= revisedAtMs);
  const entries = readsOn ? await readInbox(store, key) : first;
  return { session, entries: revised(entries, progress.turn?.entryCount ?? 0).slice(0, limit) };
}

/** Each message as it now reads. A deleted one becomes an entry that does nothing, unless it is among the `started`. */
export function revised(entries: readonly InboxEntry[], started: number): InboxEntry[] {
  const result = [...entries];
  const positions = new Map<string, number>();
  for (const [position, entry] of entries.entries()) {
    if (entry.kind === "message") positions.set(entry.messageId, position);
    const ids = entry.kind === "edit" ? [entry.messageId] : entry.kind === "hide" ? entry.messageIds : [];

    for (const at of ids.flatMap((id) => positions.get(id) ?? [])) {
      const message = result[at];
      if (message?.kind !== "message") continue;
      if (entry.kind === "edit") result[at] = edited(message, entry);
      else if (at >= started) result[at] = { ...message, kind: "hide", messageIds: [] };
    }
  }
  return result;
}

/** The new words come with the rights and settings of the edit. The message keeps its place and its cancellations. */
function edited(
  message: MessageEntry & { editedAtMs?: number },
  edit: Extract<InboxEntry, { kind: "edit" }>,
): typeof message {
  const { editedAtMs, content } = edit;
  if (editedAtMs < (message.editedAtMs ?? 0)) return message;

  const { text, quote, attachments, borrowsFrom, inlineEdits } = content;
  const said = { text, quote, attachments, borrowsFrom, inlineEdits };
  const { isOwner, isAuthorized, isStranger, groupBudget, roles, space, overrides, revisions } = edit;
  const rights = { isOwner, isAuthorized, isStranger, groupBudget, roles, space };
  return { ...message, ...rights, ...said, overrides, revisions, editedAtMs };
}
