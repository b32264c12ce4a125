import { senderIdOf } from "../../core/channel/account.js";
import type { MessageContext } from "../../core/message-context.js";
import { splitKey } from "../../state/kinds.js";
import type { Origin } from "../../state/sessions/inbox.js";

/** What a program's own code is told of who is asking, and where. */
export function contextOf(
  origin: Pick<Origin, "person" | "senderName" | "isOwner" | "isAuthorized" | "replyTo">,
): MessageContext {
  const { person, senderName, isOwner, isAuthorized, replyTo } = origin;
  const [channelId = "", accountId = "default"] = splitKey(replyTo.account);
  const role = isOwner ? "owner" : isAuthorized ? "member" : "guest";
  return {
    person,
    sender: { id: senderIdOf(channelId, person), name: senderName, role },
    conversation: { ...replyTo.conversation, channelId, accountId },
  };
}
