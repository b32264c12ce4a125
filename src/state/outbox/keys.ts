import { DAY_MS } from "../../base/time.js";
import { personId, WEB } from "../../core/channel/account.js";
import { declareKind, type Owner, splitKey } from "../kinds.js";
import { WEB_ACCOUNT, webChatId } from "./web-address.js";

/** What is still to be sent to a chat. */
export const outboxKey = declareKind({
  pattern: "outbox:{account}:{chat}:{lane}",
  shape: "log",
  owner: "conversation",
  lifetime: "until_done",
  erase: { key: ({ account, chat }) => ({ account, chat }) },
});

/** The chats that have something in their outbox. */
export const outboxesKey = declareKind({
  pattern: "outboxes:{account}:{lane}",
  shape: "index",
  owner: "conversation",
  lifetime: "until_done",
  erase: { member: (chat, { account }) => ({ account, chat }) },
});

/** How much of each lane's first message has been sent, when each thread was last stopped, and which buttons are showing. */
export const outboxCursorKey = declareKind({
  pattern: "outbox-cursor:{account}:{chat}",
  shape: "record",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ account, chat }) => ({ account, chat }) },
});

/** A field for each preview that is showing as a real message. */
export const draftsKey = declareKind({
  pattern: "drafts:{account}",
  shape: "record",
  owner: "conversation",
  lifetime: "until_done",
  erase: { never: "It holds only ids, and without them the draft's text would stay in the chat." },
});

/** A reply that a platform refused for good. */
export const undeliveredKey = declareKind({
  pattern: "undelivered:{id}",
  shape: "record",
  owner: "conversation",
  lifetime: "permanent",
  erase: {
    key(_, { reply = "" }) {
      const { account, item } = JSON.parse(reply);
      return { account, chat: item.conversation.id };
    },
    alongside: ({ id }) => [{ op: "unindex", index: allUndeliveredKey(), member: id }],
  },
});

/** The ids of the undelivered replies, oldest first. */
export const allUndeliveredKey = declareKind({
  pattern: "undelivered",
  shape: "index",
  owner: "bot",
  lifetime: "permanent",
});

/** The ids of one chat's undelivered replies. */
export const undeliveredInKey = declareKind({
  pattern: "undelivered-in:{account}:{chat}",
  shape: "index",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ account, chat }) => ({ account, chat }) },
});

/** All that was said in a web chat. */
export const chatLogKey = declareKind({
  pattern: "chat:{chat}",
  shape: "log",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ chat }) => ownersOfWebChat(chat) },
});

/** The name that a person gave one of their web chats. */
export const chatTitleKey = declareKind({
  pattern: "chat-title:{chat}",
  shape: "record",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ chat }) => ownersOfWebChat(chat) },
});

/** The names of a person's web chats, the most recently used first. */
export const chatListKey = declareKind({
  pattern: "chats:{user}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: (name, { user }) => ownersOfWebChat(webChatId(user, name)) },
});

function ownersOfWebChat(chat: string): Owner[] {
  const [user = ""] = splitKey(chat);
  return [{ account: WEB_ACCOUNT, chat }, { person: personId(WEB, user) }];
}

/** The messages of one scheduled run that have yet to reach their chat, or were refused. It is gone once all have arrived. */
export const unsentOfRunKey = declareKind({
  pattern: "unsent-of-run:{run}",
  shape: "record",
  owner: "bot",
  lifetime: { ttlMs: 400 * DAY_MS },
});
