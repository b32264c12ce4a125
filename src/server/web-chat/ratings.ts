import { NatterError } from "../../base/errors.js";
import { personId, WEB } from "../../core/channel/account.js";
import { dropRating, ratingsIn, saveRating } from "../../state/feedback/ratings.js";
import { type ChatMessage, readChatMessage } from "../../state/outbox/chat-log.js";
import type { Store } from "../../storage/backend.js";
import type { Checked } from "../api/protocol.js";
import type { Caller } from "../api/tokens.js";

/** An answer is found through the caller's own chat, so nobody can rate another person's. */
export async function rateChatMessage(
  store: Store,
  { user }: Caller,
  conversationId: string,
  { seq, rating }: Checked<"chat.rate">,
): Promise<void> {
  const { entry } = (await readChatMessage(store, conversationId, seq)) ?? {};
  if (!entry) throw new NatterError("Only an answer can be rated.", { code: "no_such_answer" });

  const rater = { ...entry, person: personId(WEB, user) };
  if (rating === null) await store.commit({ changes: [dropRating(rater)] });
  else if (!(await saveRating(store, rater, rating)))
    throw new NatterError("That answer is no longer kept.", { code: "no_such_answer" });
}

export async function withOwnRatings(store: Store, { user }: Caller, messages: ChatMessage[]): Promise<ChatMessage[]> {
  const sessions = new Set(messages.flatMap(({ entry }) => entry?.session ?? []));
  const all = (await Promise.all([...sessions].map((session) => ratingsIn(store, session)))).flat();
  const own = all.filter(({ person }) => person === personId(WEB, user));
  return messages.map((message) => {
    const { entry } = message;
    const given = own.find(({ session, position }) => session === entry?.session && position === entry.position);
    return given ? { ...message, rating: given.rating } : message;
  });
}
