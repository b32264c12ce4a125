import { type Account, personId } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import { claimCrowdWarning, requestPairing } from "../../state/pairing/pairing.js";
import type { Admission } from "../access/access.js";
import type { Parts } from "../services.js";

// What becomes of a message that is not admitted.

export async function offerPairing(
  { store, registry, broadcast, log }: Pick<Parts, "store" | "registry" | "broadcast" | "log">,
  account: Account,
  { id, conversation, sender }: InboundMessage,
  { person, locale }: { person: string; locale: string },
): Promise<void> {
  const replyTo = { account: account.key, conversation };
  const result = await requestPairing(store, registry.catalog, { person, name: sender.name, replyTo, locale }, id);

  if (result === "too_many") await warnOfCrowd({ store, log }, person);
  if (result !== "sent") return;
  log.info(`${person} asks to chat. See \`natter pairing list\`.`);
  broadcast.publish({ type: "outbox", to: replyTo });
}

/** One warning stands for a whole flood, which would otherwise fill the log. */
async function warnOfCrowd({ store, log }: Pick<Parts, "store" | "log">, person: string): Promise<void> {
  const isFirst = await claimCrowdWarning(store);
  log[isFirst ? "warn" : "debug"](
    `Ignored ${person}: too many pairing requests are open. See \`natter pairing list\`.`,
  );
}

/** An operator setting up a bot needs these ids, and has no other way to learn why it is silent. */
export function logIgnored(
  { log }: Pick<Parts, "log">,
  { channelId }: Account,
  { conversation, sender, addressed }: InboundMessage,
  { reason }: Extract<Admission, { kind: "ignore" }>,
): void {
  if (reason === "not_allowed") {
    log.info(`Ignored ${personId(channelId, sender.id)}: channels.${channelId}.dmPolicy does not admit them.`);
  } else if (reason === "not_listed" && addressed) {
    log.info(
      `Ignored ${personId(channelId, sender.id)}: the allowFrom of group ${conversation.id} does not name them.`,
    );
  } else if (reason === "group_closed" && addressed) {
    log.info(`Ignored a mention in group ${conversation.id}. To answer there, add it to channels.${channelId}.groups.`);
  } else if (reason === "disabled" && addressed) {
    const topic = conversation.threadId ? `topic ${conversation.threadId} of ` : "";
    log.info(`Ignored a mention in ${topic}group ${conversation.id}, which is closed by enabled: false.`);
  }
}
