import { type Account, idsOn, personId } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import type { Budget } from "../../core/config/budget.js";
import type { Pairing } from "../../state/pairing/pairing.js";
import type { ChatConfig } from "../config.js";

const EVERYONE = "*";

export interface Rights {
  isOwner: boolean;
  /** May use directives and commands. */
  isAuthorized: boolean;
  /** Works in the owner's workspace, and not in a space of its own. */
  inWorkspace: boolean;
  /** A guest whom nobody has vouched for, and so on a budget by default. */
  isStranger: boolean;
  /** What this group allows each stranger, in place of the strangers' budget. */
  groupBudget?: Budget;
}

/** Where a message is written, whoever writes it. */
interface ChatFacts {
  account: Account;
  message: Pick<InboundMessage, "conversation">;
}

export type Admission =
  | ({ kind: "admit" } & Rights)
  | { kind: "pair" }
  | { kind: "ignore"; reason: "bot" | "not_allowed" | "group_closed" | "not_addressed" };

export interface AccessFacts {
  account: Account;
  commands: ChatConfig["commands"];
  message: InboundMessage;
  pairing: Pairing;
  /** Whether the bot has been asked for an answer in this thread before. */
  hasJoined: boolean;
}

export function decideAccess(facts: AccessFacts): Admission {
  const { account, commands, message, pairing } = facts;
  const { sender, conversation } = message;
  if (sender.isBot) return { kind: "ignore", reason: "bot" };

  const isOwner =
    sender.isOwner === true ||
    pairing.isOwner ||
    commands.ownerAllowFrom.includes(personId(account.channelId, sender.id));
  // An operator who changes to an allowlist means that list, whoever paired before.
  const isPaired = account.dmPolicy !== "allowlist" && pairing.accounts.includes(account.key);
  const isKnown = isOwner || isPaired || account.allowFrom.has(sender.id);
  const isDirect = conversation.kind === "direct";

  const refusal = isDirect ? refuseDirect(account, isKnown) : refuseInGroup(facts);
  if (refusal) return refusal;

  return {
    kind: "admit",
    isOwner,
    isAuthorized: sender.isOwner === true || isAuthorized(facts, isKnown),
    inWorkspace: isDirect ? isOwner : namedGroup(facts)?.trusted === true,
    ...(isKnown ? { isStranger: false } : guestBudget(facts)),
  };
}

/** The operator vouches for a group's guests by trusting the group, or by giving it a budget of `{}`. */
export function guestBudget(facts: ChatFacts): Pick<Rights, "isStranger" | "groupBudget"> {
  const { account, message } = facts;
  if (message.conversation.kind === "direct") return { isStranger: isOpenToAnyone(account) };

  const { trusted, budget: own } = namedGroup(facts) ?? {};
  const budget = own ?? (trusted ? undefined : account.groups.get(EVERYONE)?.budget);
  if (!budget) return { isStranger: !trusted || isOpenToAnyone(account) };
  return budget.daily || budget.monthly ? { isStranger: true, groupBudget: budget } : { isStranger: false };
}

/** Web chat is not: the operator vouches for its users by giving them a token. */
function isOpenToAnyone({ dmPolicy, allowFrom, channel }: Account): boolean {
  return dmPolicy === "open" || (allowFrom.has(EVERYONE) && dmPolicy !== "disabled" && !channel.local);
}

function refuseDirect({ dmPolicy, allowFrom }: Account, isKnown: boolean): Admission | undefined {
  if (dmPolicy === "disabled") return { kind: "ignore", reason: "not_allowed" };
  if (isKnown || dmPolicy === "open" || allowFrom.has(EVERYONE)) return undefined;
  return dmPolicy === "pairing" ? { kind: "pair" } : { kind: "ignore", reason: "not_allowed" };
}

/** A group's own entry, or else its server's. */
function namedGroup({ account: { groups }, message: { conversation } }: ChatFacts) {
  return groups.get(conversation.id) ?? (conversation.parentId ? groups.get(conversation.parentId) : undefined);
}

function isOpenGroup(facts: ChatFacts): boolean {
  const { groups, groupPolicy } = facts.account;
  return groupPolicy === "open" || (groupPolicy === "allowlist" && Boolean(namedGroup(facts) ?? groups.get(EVERYONE)));
}

/** Whether a message that is not answered is still part of the conversation in an admitted group. */
export function isChatter(facts: ChatFacts, admission: Admission): boolean {
  if (admission.kind !== "ignore" || facts.message.conversation.kind === "direct") return false;
  return admission.reason === "not_addressed" || (admission.reason === "bot" && isOpenGroup(facts));
}

function refuseInGroup(facts: AccessFacts): Admission | undefined {
  const { account, message, hasJoined } = facts;
  if (!isOpenGroup(facts)) return { kind: "ignore", reason: "group_closed" };

  const [named, any] = [namedGroup(facts), account.groups.get(EVERYONE)];
  const requireMention = named?.requireMention ?? any?.requireMention ?? true;
  const isForUs =
    !requireMention || message.addressed || message.native || (message.conversation.kind === "thread" && hasJoined);
  return isForUs ? undefined : { kind: "ignore", reason: "not_addressed" };
}

/** A wildcard counts only in a direct chat, where what someone changes is theirs alone. */
function isAuthorized({ account, commands: { allowFrom }, message }: AccessFacts, isKnown: boolean): boolean {
  const isDirect = message.conversation.kind === "direct";
  if (!allowFrom) return isKnown || (isDirect && account.allowFrom.has(EVERYONE));

  const listed = idsOn(account.channelId, [...(allowFrom[account.channelId] ?? []), ...(allowFrom[EVERYONE] ?? [])]);
  return listed.has(message.sender.id) || (isDirect && listed.has(EVERYONE));
}
