import { untilAborted } from "../../base/abort.js";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { SECOND_MS } from "../../base/time.js";
import { type Account, peopleOn, senderIdOf } from "../../core/channel/account.js";
import type { InboundMessage, Sender } from "../../core/channel/messages.js";
import { ROLE_PREFIX } from "../../core/channel/settings.js";
import type { ChatConfig } from "../config.js";
import { EVERYONE, groupsOver, listedIds } from "./places.js";

const LOOK_UP_LIMIT_MS = 5 * SECOND_MS;

type Said = Pick<InboundMessage, "sender" | "conversation">;

/** Whether a group's list names the sender: by id, by one of their roles, or with `*`. */
export function isNamedIn(list: readonly string[] = [], { channelId }: Account, { id, roles = [] }: Sender): boolean {
  return list.some((entry) =>
    entry.startsWith(ROLE_PREFIX)
      ? roles.includes(entry.slice(ROLE_PREFIX.length))
      : entry === EVERYONE || senderIdOf(channelId, entry) === id,
  );
}

/**
 * The sender, with those of their roles that count. Anyone can make a group and be its admin, so none counts
 * unless the group or its server is listed by id. The platform is asked only if the configuration names a role.
 */
export async function senderWithRoles(
  { config, log }: { config: ChatConfig; log?: Logger },
  account: Account,
  message: Said,
): Promise<Sender> {
  const { sender, conversation } = message;
  const among =
    listedIds(account, conversation).length > 0 && !sender.isBot ? namedRoles(config, account, message) : [];
  if (among.length === 0) return sender.roles ? { ...sender, roles: undefined } : sender;

  const lookUp = async (signal: AbortSignal) =>
    untilAborted(signal, account.channel.rolesOf?.({ conversation, senderId: sender.id, among, signal }));
  const held =
    sender.roles ??
    (await lookUp(AbortSignal.timeout(LOOK_UP_LIMIT_MS)).catch((error) => {
      log?.warn(`Could not read a sender's roles on ${account.key}, so they count as having none: ${messageOf(error)}`);
      return undefined;
    }));
  return { ...sender, roles: among.filter((role) => held?.includes(role)) };
}

function namedRoles({ bindings, budgets }: ChatConfig, account: Account, { conversation }: Said): string[] {
  const { channelId } = account;
  const inLists = groupsOver(account, conversation)
    .flatMap(({ allowFrom = [], members = [], moderators = [] }) => [...allowFrom, ...members, ...moderators])
    .flatMap((entry) => (entry.startsWith(ROLE_PREFIX) ? entry.slice(ROLE_PREFIX.length) : []));
  const inBindings = bindings.flatMap(({ match }) => (match.channel === channelId && match.roles) || []);
  const inPools = Object.values(budgets.pools).flatMap(({ roles }) => peopleOn(channelId, roles));
  return [...new Set([...inLists, ...inBindings, ...inPools])];
}
