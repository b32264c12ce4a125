import { DAY_MS, MINUTE_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** A message has been accepted. The mark lasts longer than any platform goes on redelivering. */
export const seenKey = declareKind({
  pattern: "seen:{account}:{delivery}",
  shape: "record",
  owner: "conversation",
  lifetime: { ttlMs: 2 * DAY_MS },
  erase: { never: "It holds only ids, and without it a redelivery would bring an erased message back." },
});

/** The bot has had a turn in this thread. */
export const joinedKey = declareKind({
  pattern: "joined:{session}",
  shape: "record",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ session }) => ({ session }) },
});

/** A sender has been told that too many of their messages are waiting. */
export const floodingKey = declareKind({
  pattern: "flooding:{session}:{person}:{stops}",
  shape: "record",
  owner: "person",
  lifetime: { ttlMs: 10 * MINUTE_MS },
  erase: { key: ({ session, person }) => [{ session }, { person }] },
});

/** The direct chat in which each owner last wrote, in a field named `<account> <person>`. */
export const ownerChatsKey = declareKind({
  pattern: "owner-chats",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: {
    field(name, contact) {
      const { account, conversation } = JSON.parse(contact).replyTo;
      return [{ person: name.slice(account.length + 1) }, { account, chat: conversation.id }];
    },
  },
});
