import { NatterError } from "../../base/errors.js";
import { clipLine } from "../../base/text.js";
import { type AccountName, isOn, senderIdOf, WEB } from "../../core/channel/account.js";
import type { ChannelOutline } from "../../core/channel/channel-type.js";
import { idFault, possibleKinds, TARGETS } from "../../core/channel/ids.js";
import type { Conversation } from "../../core/channel/messages.js";
import { MAIN_CHAT, WEB_CHAT_NAME, webChatId } from "../../state/outbox/web-address.js";
import { accountsNamed, chatOn, type Directory, inThread, type Recipient } from "../access/recipients.js";
import { findChat } from "../intake/named-chat.js";
import type { PostOptions } from "./types.js";

export interface Target extends Pick<PostOptions, "thread" | "account"> {
  /** As `telegram:123`. */
  to: string;
}

type Reachable = AccountName & { channel: Pick<ChannelOutline, "id" | "idShapes"> };

/** The account that a target is reached through, or why there is none. It reads nothing, so configuration is checked by it too. */
export function accountOf<Account extends Reachable>(
  accounts: readonly Account[],
  { to, account: accountId, thread }: Target,
): { account: Account; fault?: undefined } | { fault: string } {
  const account = accountsNamed(accounts, accountId).find(({ channelId }) => isOn(channelId, to));
  if (!account) {
    const known = accounts.map(({ channelId, accountId }) => `${channelId} (account ${accountId})`).join(", ");
    const asked = `"${clipLine(to, 60)}"${accountId === undefined ? "" : ` on the account "${clipLine(accountId, 60)}"`}`;
    return { fault: `${asked} must name a channel and a chat, as in telegram:123. Configured: ${known}.` };
  }
  if (thread !== undefined && !(account.channelId === WEB ? WEB_CHAT_NAME : /^\S{1,200}$/).test(thread)) {
    return { fault: `"${clipLine(thread, 60)}" cannot be the id of a thread.` };
  }
  const fault = idFault(account.channel, senderIdOf(account.channelId, to), TARGETS);
  return fault === undefined ? { account } : { fault };
}

/** The chat that a target names. Whoever names it speaks for the operator, so the access rules need not admit it. */
export async function findTarget(directory: Directory, target: Target): Promise<Recipient> {
  const { to, thread } = target;
  const found = accountOf(directory.accounts, target);
  if (found.fault !== undefined) throw new NatterError(found.fault, { code: "bad_target" });
  const { account } = found;

  if (account.channelId === WEB) {
    const [user, name] = [senderIdOf(WEB, to), thread ?? MAIN_CHAT];
    const person = chatOn(directory, account, { id: user, kind: "direct" });
    return within(person, { id: webChatId(user, name), kind: "direct", threadId: name });
  }

  // An id that could be a person's or a group's, and that the bot has never met, is taken for a group's.
  const group = { id: senderIdOf(account.channelId, to), kind: "group" } as const;
  const mayBeGroup = possibleKinds(account.channel, group.id, ["group"]).length > 0;
  const chat = (await findChat(directory, account, to)) ?? (mayBeGroup ? chatOn(directory, account, group) : undefined);
  if (!chat) {
    const message = `The bot has not heard from ${to}, and cannot tell whose chat that is. Give the person's own id.`;
    throw new NatterError(message, { code: "bad_target" });
  }
  // An owner's chat is known by where they last wrote, which may have been a thread.
  return inThread(chat, thread);
}

const within = (chat: Recipient, conversation: Conversation): Recipient => ({
  ...chat,
  replyTo: { ...chat.replyTo, conversation },
});
