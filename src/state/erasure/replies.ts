import { randomUUID } from "node:crypto";
import type { Change, Store } from "../../storage/backend.js";
import { buttonFieldsOf } from "../outbox/buttons.js";
import { chatLogLength, trimChatLog } from "../outbox/chat-log.js";
import { chatListKey, chatTitleKey, outboxCursorKey, outboxesKey, outboxKey } from "../outbox/keys.js";
import { LANES, type OutboxItem } from "../outbox/outbox.js";
import { takeUndelivered, undeliveredIn } from "../outbox/undelivered.js";
import type { SessionChat } from "../people/people.js";
import { readSessionKey } from "../sessions/session-key.js";

type Chat = Pick<SessionChat, "account" | "chat">;

/** Removes the replies that wait for a chat or were refused by it: all of them, or with `person`, the answers to them. */
export async function eraseReplies(store: Store, { account, chat }: Chat, person?: string): Promise<void> {
  const isErased = ({ askedBy }: OutboxItem) => person === undefined || askedBy === person;
  const record = outboxCursorKey({ account, chat });

  for (let isDone = false; !isDone; ) {
    const cursor = await store.get(record);
    // Its other fields hold the text of messages with buttons.
    const changes: Change[] =
      person === undefined
        ? [{ op: "delete", record }]
        : buttonFieldsOf(cursor, person).map((name) => ({ op: "set", record, fields: { [name]: null } }));
    for (const lane of LANES) {
      const log = outboxKey({ account, chat, lane });
      const waiting = await store.range(log);
      const erased = waiting.filter((value) => isErased(JSON.parse(value)));
      if (erased.length === 0) continue;
      changes.push(...erased.map((value): Change => ({ op: "remove", log, value })));
      changes.push({ op: "unindex", index: outboxesKey({ account, lane }), member: chat, ifEmpty: log });
      // A sender that holds the first would otherwise take the next message off the queue, unsent.
      if (erased[0] === waiting[0]) changes.push({ op: "set", record, fields: { [lane]: `${randomUUID()} done` } });
    }
    const guards = LANES.map((lane) => ({ record, field: lane, equals: cursor[lane] ?? null }));
    isDone = changes.length === 0 || (await store.commit({ guards, changes }));
  }

  for (const reply of await undeliveredIn(store, { account, chat })) {
    if (isErased(reply.item)) await takeUndelivered(store, reply, []);
  }
}

/** The log keeps its positions, as a client that is connected goes on counting from where it was. */
export async function eraseWebChat(store: Store, { session, chat }: SessionChat): Promise<void> {
  const { peerId: user, threadId: name = "" } = readSessionKey(session);
  const unlisting: Change = { op: "unindex", index: chatListKey({ user }), member: name };
  const unnaming: Change = { op: "delete", record: chatTitleKey({ chat }) };
  await store.commit({ changes: [trimChatLog(chat, await chatLogLength(store, chat)), unlisting, unnaming] });
}
