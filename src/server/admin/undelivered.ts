import { NatterError } from "../../base/errors.js";
import { addToOutbox } from "../../state/outbox/outbox.js";
import { listUndelivered, loadUndelivered, takeUndelivered } from "../../state/outbox/undelivered.js";
import type { Handlers } from "../api/dispatch.js";

export const UNDELIVERED: Handlers<"undelivered.list" | "undelivered.retry"> = {
  "undelivered.list": async ({ parts }) => ({
    replies: (await listUndelivered(parts.store)).map(({ item, ...facts }) => ({
      ...facts,
      id: item.id,
      chat: item.conversation.id,
      text: parts.secrets.maskKnown(item.markdown ?? item.text ?? item.files?.map(({ name }) => name).join(", ") ?? ""),
    })),
  }),

  async "undelivered.retry"({ parts: { store, broadcast } }, { id }) {
    const reply = (await loadUndelivered(store, id)) ?? refuse(id);
    const { account, item } = reply;
    const to = { account, conversation: item.conversation };
    if (!(await takeUndelivered(store, reply, addToOutbox(to, [item], store.now(), item.askedBy)))) refuse(id);
    broadcast.publish({ type: "outbox", to });
    return {};
  },
};

function refuse(id: string): never {
  throw new NatterError(`There is no undelivered reply ${id}. \`natter undelivered\` lists them.`, {
    code: "no_such_reply",
  });
}
