import { NatterError } from "../../base/errors.js";
import { chatOfSession } from "../../state/erasure/session-chats.js";
import { removeCopies } from "../../state/files/copies.js";
import { addToOutbox } from "../../state/outbox/outbox.js";
import {
  listUndelivered,
  loadUndelivered,
  takeUndelivered,
  type Undelivered,
  undeliveredIn,
} from "../../state/outbox/undelivered.js";
import { chatsOf } from "../../state/people/people.js";
import { personOfSession, readSessionKey } from "../../state/sessions/session-key.js";
import type { Store } from "../../storage/backend.js";
import type { Handlers } from "../api/dispatch.js";

export const UNDELIVERED: Handlers<"undelivered.list" | "undelivered.retry" | "undelivered.dismiss"> = {
  async "undelivered.list"({ parts: { store, secrets } }, { key }) {
    const replies = await (key === undefined ? listUndelivered(store) : undeliveredOfSession(store, key));
    return {
      replies: replies.map(({ item, ...facts }) => ({
        ...facts,
        id: item.id,
        chat: item.conversation.id,
        text: secrets.maskKnown(item.markdown ?? item.text ?? item.files?.map(({ name }) => name).join(", ") ?? ""),
        piecesSent: item.textsSent ?? 0,
      })),
    };
  },

  async "undelivered.dismiss"({ parts }, { id }) {
    const reply = (await loadUndelivered(parts.store, id)) ?? refuse(id);
    if (!(await takeUndelivered(parts.store, reply, []))) refuse(id);
    await removeCopies(parts, reply.item.files ?? []);
    return {};
  },

  async "undelivered.retry"({ parts: { store, broadcast } }, { id }) {
    const reply = (await loadUndelivered(store, id)) ?? refuse(id);
    const { account, item } = reply;
    const to = { account, conversation: item.conversation };
    if (!(await takeUndelivered(store, reply, addToOutbox(to, [item], store.now(), item.askedBy)))) refuse(id);
    broadcast.publish({ type: "outbox", to });
    return {};
  },
};

async function undeliveredOfSession(store: Store, key: string): Promise<Undelivered[]> {
  const person = personOfSession(key);
  // On some platforms a direct chat has an id of its own, which the key does not tell.
  const own = person ? (await chatsOf(store, person)).findLast(({ session }) => session === key) : undefined;
  const replies = await undeliveredIn(store, own ?? chatOfSession(key));
  return replies.filter(({ item }) => item.conversation.threadId === readSessionKey(key).threadId);
}

function refuse(id: string): never {
  throw new NatterError(`There is no undelivered reply ${id}. \`natter undelivered\` lists them.`, {
    code: "no_such_reply",
  });
}
