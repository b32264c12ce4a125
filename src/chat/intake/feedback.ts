import { type Account, personId } from "../../core/channel/account.js";
import type { Feedback, InboundMessage } from "../../core/channel/messages.js";
import { findSentAnswer } from "../../state/feedback/answers.js";
import { dropRating, ratingsIn, saveRating } from "../../state/feedback/ratings.js";
import { loadPairing } from "../../state/pairing/pairing.js";
import { decideAccess } from "../access/access.js";
import { senderWithRoles } from "../access/roles.js";
import type { Parts } from "../services.js";

type Needs = Pick<Parts, "store" | "config"> & Parameters<typeof senderWithRoles>[0];

/** Stores a rating, or takes one back. It calls no model and sends nothing. */
export async function recordFeedback(parts: Needs, account: Account, feedback: Feedback): Promise<void> {
  const { store } = parts;
  const { sender, rating, isRemoved } = feedback;
  const answer = await findRated(parts, account, feedback);
  if (!answer) return;

  const { session, position, conversation, isNotErased } = answer;
  const person = personId(account.channelId, sender.id);
  if (isRemoved) {
    const given = (await ratingsIn(store, session)).find((it) => it.position === position && it.person === person);
    if (given?.rating === rating) await store.commit({ changes: [dropRating(given)] });
    return;
  }

  if (await mayChat(parts, account, { id: feedback.messageId, conversation, sender, text: "", native: true }))
    await saveRating(store, { session, position, person }, rating, [isNotErased]);
}

/** An answer may have been addressed to a person's own id, in place of their chat's. */
async function findRated({ store }: Needs, { key: account }: Account, { conversation, sender, messageId }: Feedback) {
  const findIn = (chat: string) => findSentAnswer(store, { account, chat, message: messageId });
  return (await findIn(conversation.id)) ?? (conversation.kind === "direct" ? findIn(sender.id) : undefined);
}

async function mayChat(parts: Needs, account: Account, given: InboundMessage): Promise<boolean> {
  const { store, config } = parts;
  const message = { ...given, sender: await senderWithRoles(parts, account, given) };
  const pairing = await loadPairing(store, personId(account.channelId, message.sender.id));
  const facts = { account, commands: config.commands, message, pairing, hasJoined: true, nowMs: store.now() };
  return decideAccess(facts).kind === "admit";
}
