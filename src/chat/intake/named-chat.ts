import { type Account, personId, senderIdOf } from "../../core/channel/account.js";
import { possibleKinds, TARGETS } from "../../core/channel/ids.js";
import { type Conversation, placeOf } from "../../core/channel/messages.js";
import { readCursor } from "../../state/channels/cursors.js";
import { wasEverPaired } from "../../state/pairing/pairing.js";
import { loadSession } from "../../state/sessions/session.js";
import { peerKeyOf } from "../../state/sessions/session-key.js";
import { chatOn, type Directory, knownChats, type Recipient, rightsOf } from "../access/recipients.js";

/**
 * The chat that an operator's `to` names: a person's direct chat, or a group. It is `undefined` if nothing tells which,
 * or whose direct chat it is. The id's shape decides where it can, then what the bot has seen, then whom it admits.
 */
export async function findChat(directory: Directory, account: Account, to: string): Promise<Recipient | undefined> {
  const id = senderIdOf(account.channelId, to);
  const known = await knownChats({ ...directory, accounts: [account] });
  const owners = known.find(({ sender, replyTo }) => sender.id === id || replyTo.conversation.id === id);
  if (owners) return owners;

  const direct = chatOn(directory, account, { id, kind: "direct" });
  const group = chatOn(directory, account, { id, kind: "group" });
  const kinds = possibleKinds(account.channel, id, TARGETS);
  if (kinds.length === 1 && kinds[0] === "person") return direct;
  if (kinds.length === 1 && kinds[0] === "group") return group;
  if (await isPerson(directory, account, id)) return direct;

  const seen = await readCursor(directory.store, account.key, placeOf(group.replyTo.conversation));
  if (seen?.personId) return chatOn(directory, account, { id: seen.personId, kind: "direct" });
  if (!kinds.includes("group")) return undefined;
  if (seen || account.groups.has(id) || (await hasSession(directory, account, { id, kind: "group" }))) return group;

  if (account.channel.local || !(await rightsOf(directory, direct))) return group;
  return (await rightsOf(directory, { ...group, isNamedByOperator: true })) ? undefined : direct;
}

/** Whether the id is that of a person whom the bot knows, even one who may no longer chat. */
async function isPerson(directory: Directory, account: Account, id: string): Promise<boolean> {
  const person = personId(account.channelId, id);
  return (
    account.allowFrom.has(id) ||
    directory.config.commands.ownerAllowFrom.includes(person) ||
    (await wasEverPaired(directory.store, person)) ||
    hasSession(directory, account, { id, kind: "direct" })
  );
}

async function hasSession({ store, agents }: Directory, account: Account, peer: Conversation): Promise<boolean> {
  const keys = [...agents.byId.keys()].map((agentId) => peerKeyOf(agentId, account, peer));
  return (await Promise.all(keys.map((key) => loadSession(store, key)))).some(({ exists }) => exists);
}
