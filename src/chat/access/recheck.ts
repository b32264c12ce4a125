import { senderIdOf } from "../../core/channel/account.js";
import { spaceName } from "../../state/files/paths.js";
import type { InboxEntry } from "../../state/sessions/inbox.js";
import { peerKeyOf } from "../../state/sessions/session-key.js";
import { hookOfCaller } from "../hook-config.js";
import type { Parts } from "../services.js";
import { type Directory, knownChats, rightsOf } from "./recipients.js";
import { senderWithRoles } from "./roles.js";

/**
 * An entry that has waited or was parked, with only those of its rights that the configuration still gives. It never
 * gains one. `undefined` if its sender would no longer be answered there.
 */
export async function withRemainingRights(
  parts: Directory & Pick<Parts, "oldRulesUpToMs" | "log">,
  entry: InboxEntry,
): Promise<InboxEntry | undefined> {
  if (entry.acceptedAtMs > parts.oldRulesUpToMs) return entry;
  const { person, replyTo, locale, policy } = entry;
  if (policy.result?.to === "hook") {
    const allowed = hookOfCaller(parts.config, person)?.tools ?? [];
    return { ...entry, policy: { ...policy, extraTools: policy.extraTools?.filter((name) => allowed.includes(name)) } };
  }

  // The gateway's users have their rights from a token. Runs and other chats' heartbeats have nobody's.
  const account = parts.accounts.find(({ key, channel }) => key === replyTo.account && !channel.local);
  if (!account || (policy.actsFor !== "sender" && !entry.isOwner)) return entry;

  const isOwner = await isVouchedOwner(parts, entry);
  const id = senderIdOf(account.channelId, person);
  // The entry has only the roles that the configuration named when it was accepted.
  const { roles = [] } = await senderWithRoles(parts, account, { sender: { id }, conversation: replyTo.conversation });
  const sender = { id, isOwner, roles: [...(entry.roles ?? []), ...roles] };
  const isNamedByOperator = policy.cause === "job" && entry.isOwner;
  const rights = await rightsOf(parts, { account, person, sender, replyTo, locale, isNamedByOperator });
  if (!rights || (policy.actsFor !== "sender" && !rights.isOwner)) return undefined;

  const { kind, id: chat } = replyTo.conversation;
  const peerKey = peerKeyOf(entry.agentId, account, kind === "direct" ? { kind, id } : { kind: "group", id: chat });
  return {
    ...entry,
    isOwner: entry.isOwner && rights.isOwner,
    isAuthorized: entry.isAuthorized && rights.isAuthorized,
    ...(rights.isStranger && { isStranger: true, groupBudget: rights.groupBudget }),
    space: entry.space ?? (rights.inWorkspace ? null : spaceName(peerKey)),
  };
}

/** Whether the channel itself says so. A scheduled run has no message to show it, but the owner's last one does. */
async function isVouchedOwner(directory: Directory, { isOwner, isVouched, person }: InboxEntry): Promise<boolean> {
  if (!isOwner) return false;
  return isVouched ?? (await knownChats(directory)).some((chat) => chat.person === person && chat.sender.isOwner);
}
