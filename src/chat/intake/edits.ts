import { createHash } from "node:crypto";
import { DAY_MS } from "../../base/time.js";
import { type Account, personId } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import { wasSeen } from "../../state/intake/marks.js";
import { type MessageEntry, readInbox } from "../../state/sessions/inbox.js";
import { loadSession } from "../../state/sessions/session.js";
import type { Store } from "../../storage/backend.js";
import type { AdmittedMessage, Outcome } from "../commands/command.js";
import type { Parts } from "../services.js";
import { hideInSession } from "./deletions.js";
import { type Route, sessionsAround } from "./routing.js";

// Well within the time for which an accepted message is remembered, so that none is answered twice.
const MENTION_WITHIN_MS = DAY_MS;

export interface Waiting {
  session: string;
  entry: MessageEntry;
  inboxLength: number;
}

/**
 * The message to admit for an edit, or `undefined` if the edit leads to nothing. With `replaces`, it stands for one that
 * has yet to start its turn. Without, it has gained a mention, and is taken as if it were new.
 */
export async function examineEdit(
  store: Store,
  account: Account,
  route: Route,
  edit: InboundMessage,
): Promise<{ message: InboundMessage; replaces?: Waiting } | undefined> {
  const { id, conversation, sender, text, sentAtMs = 0, editedAtMs } = edit;
  const replaces = await findWaiting(store, route, edit);
  if (replaces) {
    if (replaces.entry.person !== personId(account.channelId, sender.id)) return undefined;
    const version = createHash("sha256").update(`${editedAtMs} ${text}`).digest("base64url");
    const deliveryId = edit.deliveryId ?? `${conversation.id} ${id} ${version}`;
    const answerIn = replaces.session === route.session ? undefined : replaces.entry.replyTo.conversation;
    // The message may owe its mention to another part of the same act.
    const message = { ...edit, deliveryId, answerIn, addressed: edit.addressed || !replaces.entry.overheard };
    return (await wasSeen(store, account.key, message)) ? undefined : { message, replaces };
  }

  if (conversation.kind === "direct" || !edit.addressed || store.now() - sentAtMs > MENTION_WITHIN_MS) return undefined;
  const message = { ...edit, deliveryId: undefined };
  return (await wasSeen(store, account.key, message)) ? undefined : { message };
}

async function findWaiting(store: Store, route: Route, edit: InboundMessage): Promise<Waiting | undefined> {
  for (const session of sessionsAround(route, edit.conversation, [edit.id])) {
    const [{ progress }, entries] = await Promise.all([loadSession(store, session), readInbox(store, session)]);
    const waiting = entries.slice(progress.turn?.entryCount ?? 0).filter((entry) => entry.kind === "message");
    const entry = waiting.findLast(({ messageId, resumes }) => messageId === edit.id && !resumes);
    if (entry) return { session, entry, inboxLength: entries.length };
  }
  return undefined;
}

/**
 * What the edit of a waiting message leads to. A new question takes the old one's place in the inbox. Anything else,
 * such as a command or a refusal, withdraws the old one and has its usual outcome.
 */
export async function replaceWaiting(
  parts: Pick<Parts, "store" | "queue" | "broadcast">,
  { message }: AdmittedMessage,
  { session, entry }: Waiting,
  outcome: Outcome,
): Promise<Outcome> {
  const [work, more] = outcome.work ?? [];
  if (work?.kind === "message" && !more && work.retries === undefined && entry.retries === undefined) {
    const { text, quote, attachments, borrowsFrom, inlineEdits } = work;
    const content = { text, quote, attachments, borrowsFrom, inlineEdits };
    return { work: [{ kind: "edit", content, editedAtMs: message.editedAtMs ?? 0 }], inlineEdits };
  }
  await hideInSession(parts, session, entry, [entry.messageId]);
  return outcome;
}
