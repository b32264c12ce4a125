import { MINUTE_MS } from "../../base/time.js";
import { type Account, personId } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import type { Admission } from "../access/access.js";
import type { Parts } from "../services.js";
import { requestPairing } from "./pairing.js";

// What becomes of a message that is not admitted.

const WARNED = "pairing-warned";
const WARN_AGAIN_MS = 10 * MINUTE_MS;

export async function offerPairing(
  { store, registry, broadcast, log }: Parts,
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
  const isFirst =
    !(await store.get(WARNED)).warned &&
    (await store.commit({
      guards: [{ record: WARNED, field: "warned", equals: null }],
      changes: [{ op: "set", record: WARNED, fields: { warned: "1" }, ttlMs: WARN_AGAIN_MS }],
    }));
  log[isFirst ? "warn" : "debug"](
    `Ignored ${person}: too many pairing requests are open. See \`natter pairing list\`.`,
  );
}

/** An operator setting up a bot needs these ids, and has no other way to learn why it is silent. */
export function logIgnored(
  { log }: Parts,
  { channelId }: Account,
  { conversation, sender, addressed }: InboundMessage,
  { reason }: Extract<Admission, { kind: "ignore" }>,
): void {
  if (reason === "not_allowed") {
    log.info(`Ignored ${personId(channelId, sender.id)}: channels.${channelId}.dmPolicy does not admit them.`);
  } else if (reason === "group_closed" && addressed) {
    log.info(`Ignored a mention in group ${conversation.id}. To answer there, add it to channels.${channelId}.groups.`);
  }
}
