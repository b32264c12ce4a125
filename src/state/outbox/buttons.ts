import type { Address } from "../../core/channel/account.js";
import type { OutboundMessage } from "../../core/channel/messages.js";
import { type Change, type Fields, keyOf, type Store } from "../../storage/backend.js";
import { hasChatLog } from "./chat-log.js";
import { outboxCursorKey } from "./keys.js";
import { addToOutbox } from "./outbox.js";

/** A message whose buttons are to be removed later. That takes an edit, and some platforms want the text again. */
export interface ButtonedMessage extends Pick<OutboundMessage, "text" | "plain"> {
  messageId: string;
  /** The person whose message led to it, and with whom it is erased. */
  askedBy?: string;
}

const recordOf = ({ account, conversation }: Address) => outboxCursorKey({ account, chat: conversation.id });
const fieldOf = (buttonsId: string) => keyOf("buttons", buttonsId);

/** With `undefined`, forgets the message. */
export function noteButtons(to: Address, buttonsId: string, message: ButtonedMessage | undefined): Change {
  return {
    op: "set",
    record: recordOf(to),
    fields: { [fieldOf(buttonsId)]: message ? JSON.stringify(message) : null },
  };
}

export async function readButtons(store: Store, to: Address, buttonsId: string): Promise<ButtonedMessage | undefined> {
  const stored = (await store.get(recordOf(to)))[fieldOf(buttonsId)];
  return stored ? JSON.parse(stored) : undefined;
}

/** The fields of an outbox's cursor that hold what a person's messages led to. */
export function buttonFieldsOf(cursor: Fields, person: string): string[] {
  const isTheirs = ([name, value]: [string, string]) =>
    name.startsWith(fieldOf("")) && JSON.parse(value).askedBy === person;
  return Object.entries(cursor)
    .filter(isTheirs)
    .map(([name]) => name);
}

/** It waits in the outbox behind the message itself. A web client goes by its chat's state instead. */
export function removeButtons(to: Address, buttonsId: string, atMs: number): Change[] {
  return hasChatLog(to) ? [] : addToOutbox(to, [{ kind: "notice", removesButtons: buttonsId }], atMs);
}
