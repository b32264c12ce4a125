import { type Conversation, placeOf } from "../../core/channel/messages.js";
import { type Change, keyOf, type Store } from "../../storage/backend.js";
import { draftsKey } from "./keys.js";

/** A preview that is showing in a chat as a real message. */
export interface PostedDraft {
  conversation: Conversation;
  messageId: string;
}

const fieldOf = ({ conversation, messageId }: PostedDraft) => keyOf(placeOf(conversation), messageId);

export function noteDraft(account: string, draft: PostedDraft): Change {
  return { op: "set", record: draftsKey({ account }), fields: { [fieldOf(draft)]: JSON.stringify(draft) } };
}

export function forgetDraft(account: string, draft: PostedDraft): Change {
  return { op: "set", record: draftsKey({ account }), fields: { [fieldOf(draft)]: null } };
}

export async function readDrafts(store: Store, account: string): Promise<PostedDraft[]> {
  return Object.values(await store.get(draftsKey({ account }))).map((draft) => JSON.parse(draft));
}
