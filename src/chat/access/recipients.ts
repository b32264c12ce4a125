import { type Account, type AccountName, isOn, personId, senderIdOf } from "../../core/channel/account.js";
import type { Conversation, InboundMessage } from "../../core/channel/messages.js";
import { type Contact, readOwnerChats } from "../../state/intake/owner-chats.js";
import { listPairings, loadPairing } from "../../state/pairing/pairing.js";
import type { Parts } from "../services.js";
import { type Admission, decideAccess, type Rights } from "./access.js";
import { senderWithRoles } from "./roles.js";

/** What it takes to find people: the stored facts, and the accounts that the bot is configured with. */
export type Directory = Pick<Parts, "store" | "config" | "registry" | "agents" | "accounts">;

export interface Recipient extends Contact {
  account: Account;
  person: string;
  /** Whether the chat is a group that the operator gave by its id. */
  isNamedByOperator?: boolean;
}

/** Routing and access judge a scheduled run as they would a message from that person in that chat. */
export function asMessage({ sender, replyTo }: Contact): InboundMessage {
  return { id: "", text: "", sender, conversation: replyTo.conversation, addressed: true };
}

/** How a message from this person would be taken now, if it called on the bot in that chat. */
export async function admissionOf(
  { store, config }: Pick<Parts, "store" | "config">,
  account: Account,
  { sender, conversation }: Pick<InboundMessage, "sender" | "conversation">,
): Promise<Admission> {
  const pairing = await loadPairing(store, personId(account.channelId, sender.id));
  const withRoles = await senderWithRoles({ config }, account, { sender, conversation });
  const message = { id: "", text: "", sender: withRoles, conversation, addressed: true };
  return decideAccess({ account, commands: config.commands, message, pairing, hasJoined: true, nowMs: store.now() });
}

/** As they are now. `undefined` if the person would not be answered in that chat. */
export async function rightsOf(directory: Directory, recipient: Recipient): Promise<Rights | undefined> {
  const account = recipient.isNamedByOperator ? admittingAnyGroup(recipient.account) : recipient.account;
  const admission = await admissionOf(directory, account, asMessage(recipient));
  return admission.kind === "admit" ? admission : undefined;
}

/** A list may admit a group by its server, which the group's id does not show. So the operator's word is taken. */
function admittingAnyGroup(account: Account): Account {
  return account.groupPolicy === "allowlist" && account.groups.size > 0 ? { ...account, groupPolicy: "open" } : account;
}

/** The direct chat of the first owner who can be reached, or with `last`, of the one who wrote last. */
export async function findOwner(
  directory: Directory,
  { target, accountId }: { target: string; accountId?: string },
): Promise<Recipient | undefined> {
  const { store, config } = directory;
  const accounts = accountsNamed(directory.accounts, accountId);
  const known = await knownChats({ ...directory, accounts });

  const chatsWith = (person: string) => [
    ...known.filter((chat) => chat.person === person),
    ...accounts
      .filter(({ channelId }) => isOn(channelId, person))
      .map((account) => chatOn(directory, account, { id: senderIdOf(account.channelId, person), kind: "direct" })),
  ];
  const firstOwnerAmong = async (chats: Recipient[]) => {
    for (const chat of chats) if ((await rightsOf(directory, chat))?.isOwner) return chat;
    return undefined;
  };
  if (target === "last") return firstOwnerAmong(known);

  const configured = await firstOwnerAmong(config.commands.ownerAllowFrom.flatMap(chatsWith));
  if (configured) return configured;
  const paired = (await listPairings(store)).filter(({ isOwner }) => isOwner);
  return firstOwnerAmong([...paired.flatMap(({ person }) => chatsWith(person)), ...known]);
}

/** With no name, all of them, and the default ones first: a second bot may be one that its owner never opens. */
export function accountsNamed<Named extends AccountName>(
  accounts: readonly Named[],
  name: string | undefined,
): Named[] {
  const named = accounts.filter(({ accountId }) => accountId === (name ?? "default"));
  return name === undefined ? [...new Set([...named, ...accounts])] : named;
}

export async function knownChats({ store, accounts }: Directory): Promise<Recipient[]> {
  return (await readOwnerChats(store)).flatMap(({ sender, replyTo, locale }) => {
    const account = accounts.find(({ key }) => key === replyTo.account);
    return account ? [{ sender, replyTo, locale, account, person: personId(account.channelId, sender.id) }] : [];
  });
}

/** For a chat that the bot has only an id for. A direct one is then addressed by the person's id. */
export function chatOn({ config, registry }: Directory, account: Account, conversation: Conversation): Recipient {
  return {
    account,
    person: personId(account.channelId, conversation.id),
    sender: { id: conversation.id },
    replyTo: { account: account.key, conversation },
    locale: registry.catalog.choose(config.messages.locale),
  };
}

/** The same chat, in one of its threads or topics, or without `thread` outside them. */
export function inThread(chat: Recipient, thread: string | undefined): Recipient {
  const { id, kind } = chat.replyTo.conversation;
  const conversation: Conversation = {
    id,
    kind: kind === "group" && thread !== undefined ? "thread" : kind,
    threadId: thread,
  };
  return { ...chat, replyTo: { ...chat.replyTo, conversation } };
}
