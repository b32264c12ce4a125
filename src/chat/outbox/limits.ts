import type { Account } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import { countCommandReplies, readCommandReplies } from "../../state/outbox/outbox.js";
import type { Store } from "../../storage/backend.js";

/** Answers to directives and commands that may wait to be sent. In a paced group, they delay everyone's answers. */
const MAX_UNSENT = { inChat: 1000, inGroup: 100, forOneInGroup: 10 };

/** The answer to a directive or a command, or `undefined` if too many are waiting in its chat. */
export async function withinReplyLimit(
  store: Store,
  account: Account,
  { message: { conversation }, person }: { message: InboundMessage; person: string },
  reply: string | undefined,
): Promise<string | undefined> {
  if (!reply) return undefined;
  const waiting = await countCommandReplies(store, account.key, conversation.id);
  const isPacedGroup = conversation.kind !== "direct" && account.paced && account.channel.rates?.group;
  if (!isPacedGroup) return waiting < MAX_UNSENT.inChat ? reply : undefined;
  if (waiting < MAX_UNSENT.forOneInGroup) return reply;
  if (waiting >= MAX_UNSENT.inGroup) return undefined;

  const own = (await readCommandReplies(store, account.key, conversation.id)).filter(
    ({ askedBy }) => askedBy === person,
  );
  return own.length < MAX_UNSENT.forOneInGroup ? reply : undefined;
}
