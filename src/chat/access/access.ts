import { type Account, idsOn } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import type { Budget } from "../../core/config/budget.js";
import { isBanned } from "../../state/moderation/bans.js";
import type { Pairing } from "../../state/pairing/pairing.js";
import type { ChatConfig } from "../config.js";
import { isOwnerByName } from "./bans.js";
import { EVERYONE, groupsOver, listedIds, settingIn, topicOf } from "./places.js";
import { isNamedIn } from "./roles.js";

const BAN_COMMAND = /^\/(un)?ban(\s|$)/i;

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
  /** The id of the group or the server in which they may ban. */
  moderates?: string;
  /** Those of their platform roles that count here. */
  roles?: readonly string[];
}

/** Where a message is written, whoever writes it. */
interface ChatFacts {
  account: Account;
  message: Pick<InboundMessage, "conversation">;
}

export type Admission =
  | ({ kind: "admit" } & Rights)
  | { kind: "pair" }
  | {
      kind: "ignore";
      reason: "bot" | "banned" | "not_listed" | "not_allowed" | "group_closed" | "disabled" | "not_addressed";
    };

export interface AccessFacts {
  account: Account;
  commands: ChatConfig["commands"];
  message: InboundMessage;
  pairing: Pairing;
  /** Whether the bot has been asked for an answer in this thread before. */
  hasJoined: boolean;
  nowMs: number;
}

export function decideAccess(facts: AccessFacts): Admission {
  const { account, commands, message, pairing } = facts;
  const { sender, conversation } = message;
  const isOwner = sender.isOwner === true || isOwnerByName(commands, pairing);
  if (!isOwner && isBanned(pairing, conversation, facts.nowMs)) return { kind: "ignore", reason: "banned" };
  if (sender.isBot) return { kind: "ignore", reason: "bot" };

  const listsNaming = (list: "members" | "moderators") =>
    listedIds(account, conversation).filter((id) => isNamedIn(account.groups.get(id)?.[list], account, sender));
  // A moderator of both a channel and its server bans from the server.
  const moderates = listsNaming("moderators").at(-1);
  const isMemberHere = moderates !== undefined || listsNaming("members").length > 0;
  // An operator who changes to an allowlist means that list, whoever paired before.
  const isPaired = account.dmPolicy !== "allowlist" && pairing.accounts.includes(account.key);
  const isKnown = isOwner || isPaired || account.allowFrom.has(sender.id) || isMemberHere;
  const isDirect = conversation.kind === "direct";

  const refusal = isDirect
    ? refuseDirect(account, isKnown)
    : refuseInGroup(facts, { isKnown, mayBan: isOwner || moderates !== undefined });
  if (refusal) return refusal;

  return {
    kind: "admit",
    isOwner,
    isAuthorized: sender.isOwner === true || isAuthorized(facts, isKnown),
    inWorkspace: isDirect ? isOwner : namedGroup(facts)?.trusted === true,
    ...(isKnown ? { isStranger: false } : guestBudget(facts)),
    ...(moderates !== undefined && { moderates }),
    ...(sender.roles && { roles: sender.roles }),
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

const isDisabled = ({ account, message }: ChatFacts) => settingIn(account, message.conversation, "enabled") === false;

function isOpenGroup(facts: ChatFacts): boolean {
  const { groups, groupPolicy } = facts.account;
  if (isDisabled(facts)) return false;
  return groupPolicy === "open" || (groupPolicy === "allowlist" && Boolean(namedGroup(facts) ?? groups.get(EVERYONE)));
}

/** Whether a message that is not answered is still part of the conversation in an admitted group. */
export function isChatter(facts: ChatFacts, admission: Admission): boolean {
  if (admission.kind !== "ignore" || facts.message.conversation.kind === "direct") return false;
  return admission.reason === "not_addressed" || (admission.reason === "bot" && isOpenGroup(facts));
}

function refuseInGroup(
  facts: AccessFacts,
  { isKnown, mayBan }: { isKnown: boolean; mayBan: boolean },
): Admission | undefined {
  const { account, message } = facts;
  if (!isOpenGroup(facts)) return { kind: "ignore", reason: isDisabled(facts) ? "disabled" : "group_closed" };

  const allowed = groupsOver(account, message.conversation).find(({ allowFrom }) => allowFrom)?.allowFrom;
  if (allowed && !isKnown && !isNamedIn(allowed, account, message.sender))
    return { kind: "ignore", reason: "not_listed" };

  // It replies to the person whom it is about, so it cannot also be a reply to the bot.
  const isBanByReply = mayBan && message.quote !== undefined && !message.forwarded && BAN_COMMAND.test(message.text);
  const isForUs = message.addressed || message.native || isBanByReply || !needsMention(facts);
  return isForUs ? undefined : { kind: "ignore", reason: "not_addressed" };
}

function needsMention(facts: AccessFacts): boolean {
  const { account, message, hasJoined } = facts;
  const { conversation } = message;
  const inTopic = topicOf(account, conversation)?.requireMention;
  if (inTopic !== undefined) return inTopic;

  if (conversation.kind === "thread") {
    const choices = groupsOver(account, conversation).flatMap((group) => group.requireMentionInThreads ?? []);
    if (choices[0]) return true;
    if (hasJoined) return false;
  }
  return namedGroup(facts)?.requireMention ?? account.groups.get(EVERYONE)?.requireMention ?? true;
}

/** A wildcard counts only in a direct chat, where what someone changes is theirs alone. */
function isAuthorized({ account, commands: { allowFrom }, message }: AccessFacts, isKnown: boolean): boolean {
  const isDirect = message.conversation.kind === "direct";
  if (!allowFrom) return isKnown || (isDirect && account.allowFrom.has(EVERYONE));

  const listed = idsOn(account.channelId, [...(allowFrom[account.channelId] ?? []), ...(allowFrom[EVERYONE] ?? [])]);
  return listed.has(message.sender.id) || (isDirect && listed.has(EVERYONE));
}
