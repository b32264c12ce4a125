import { NatterError } from "../../../base/errors.js";
import { senderIdOf } from "../../../core/channel/account.js";
import type { Approver } from "../../../core/tool/tool.js";
import type { Origin } from "../../../state/sessions/inbox.js";
import { type Directory, findOwner, type Recipient, rightsOf } from "../../access/recipients.js";

export interface Approvers {
  /** Without it, any owner. */
  people?: string[];
  /** Without it, they are asked in the turn's own conversation. */
  chat?: Recipient;
}

/** Who is asked about a call, and where. Throws a `NatterError` if nobody could answer. */
export async function findApprovers(directory: Directory, approver: Approver, asker: Origin): Promise<Approvers> {
  if (approver === "sender") return { people: [asker.person] };
  if (approver === "owner") {
    if (asker.isOwner) return {};
    return {
      chat: (await findOwner(directory, { target: "owner" })) ?? refuse("The bot has no owner whom it can reach."),
    };
  }

  const { findTarget } = await import("../../outside/target.js");
  const chat = await findTarget(directory, { to: approver.chat, thread: approver.thread, account: approver.account });
  const { channelId } = chat.account;
  const people = approver.people.filter((person) => person !== asker.person);
  const { id: chatId, kind } = chat.replyTo.conversation;
  for (const person of people) {
    const sender = { id: senderIdOf(channelId, person) };
    const isInChat = kind !== "direct" || person === chat.person || sender.id === chatId;
    if (isInChat && (await rightsOf(directory, { ...chat, sender, isNamedByOperator: true }))) return { people, chat };
  }
  return refuse(`The access rules admit no approver in ${approver.chat}, other than the person who asks.`);
}

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_target" });
}
