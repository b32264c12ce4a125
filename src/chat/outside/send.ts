import { messageOf } from "../../base/errors.js";
import { en } from "../../base/texts/en.js";
import type { NewFile } from "../../core/channel/messages.js";
import { removeCopies } from "../../state/files/copies.js";
import { addToOutbox, type Reply } from "../../state/outbox/outbox.js";
import type { StoredFile } from "../../state/outbox/stored-file.js";
import { RUN } from "../../state/sessions/policy.js";
import { postEntry } from "../../state/sessions/posts.js";
import { isBlank } from "../directives/scan.js";
import { explainUnsent, type FileOrder, fileReplies, isStored, storeFile } from "../outbox/files.js";
import type { Parts } from "../services.js";
import { submit } from "../submit.js";
import { checkLength, type Order, placeOrder, refuse } from "./order.js";
import type { Post } from "./types.js";

const MAX_FILES = 10;

/**
 * Posts with no model. One commit puts the post in the outbox, so that it waits for no turn, and in the inbox, from where
 * it enters the history between two turns. Resolves with `false` for a repeat.
 */
export async function sendPost(parts: Parts, order: Order & Post & { isLiteral?: boolean }): Promise<boolean> {
  const { text = "", files = [], trusted, isLiteral } = order;
  if (isBlank(text) && files.length === 0) refuse("There is nothing to send. Give text, files or both.");
  if (files.length > MAX_FILES) refuse(`A post takes up to ${MAX_FILES} files, not ${files.length}.`);
  checkLength(text);

  const { session, guards, changes, entry } = await placeOrder(parts, "send", order);
  const origin = entry(text, RUN);
  const { replyTo: to, locale, acceptedAtMs } = origin;
  const copies = await storeAll(parts, { to, session, person: order.caller }, files);

  const words: Reply[] = isBlank(text) ? [] : [{ kind: "post", ...(isLiteral ? { text } : { markdown: text }) }];
  const replies = [...words, ...fileReplies(copies, locale, parts.registry.catalog.texts(locale))];
  const said = [text, ...copies.map(({ name, caption }) => `(The file ${name}) ${caption ?? ""}`)].join("\n").trim();
  const { isNew } = await submit(parts, {
    session,
    entries: [postEntry(origin, said, trusted)],
    guards,
    changes: [...changes, ...addToOutbox(to, replies, acceptedAtMs)],
    announce: () => [{ type: "outbox", to }],
  });
  if (!isNew) await removeCopies(parts, copies);
  return isNew;
}

/** Stores every file, or none and throws. The caller can act on a refusal, which the chat could not. */
async function storeAll(parts: Parts, order: FileOrder, files: readonly NewFile[]): Promise<StoredFile[]> {
  const copies: StoredFile[] = [];
  try {
    for (const file of files) {
      const copy = await storeFile(parts, order, file);
      copies.push(isStored(copy) ? copy : refuse(explainUnsent(copy, en)));
    }
    return copies;
  } catch (error) {
    await removeCopies(parts, copies);
    return refuse(messageOf(error));
  }
}
