import type { ChannelType } from "../../core/channel/channel-type.js";
import { isObject, objectOr, valueAt } from "../../core/config/tree.js";
import { readChat } from "./ids.js";
import { type Section, sectionsIn } from "./notes.js";

export function convertBindings(settings: Section, types: readonly ChannelType[]): Section[] {
  return [...sectionsIn(settings.bindings), ...topicBindings(objectOr(settings.channels), types)].map((binding) => {
    const { guildId, teamId, peer, ...match } = objectOr(binding.match);
    const type = types.find(({ id }) => id === match.channel);
    // A binding that names no account means the default one in OpenClaw, and all of them in Natter.
    const hasAccounts = valueAt(settings, ["channels", String(match.channel), "accounts"]) !== undefined;
    const { accountId = hasAccounts ? "default" : undefined } = match;
    const { kind, id } = objectOr(peer);
    const chat = type && isObject(peer) && id !== undefined ? readChat(type, id) : undefined;
    return {
      ...binding,
      type: binding.type === "route" ? undefined : binding.type,
      match: {
        ...match,
        accountId,
        server: guildId ?? teamId,
        peer: chat ? { kind: kind === "channel" ? "group" : kind, id: chat.id } : peer,
        topic: chat?.thread,
      },
    };
  });
}

/** A topic of a group can name its agent. */
function topicBindings(channels: Section, types: readonly ChannelType[]): Section[] {
  return types.flatMap(({ id: channel }) => {
    const { accounts, groups: shared } = objectOr(channels[channel]);
    const ofAccount = ([accountId, account]: [string, unknown]) =>
      Object.entries(objectOr(objectOr(account).groups ?? shared)).flatMap(([group, entry]) =>
        Object.entries(objectOr(objectOr(entry).topics)).flatMap(([topic, settings]) => {
          const { agentId } = objectOr(settings);
          const id = topic === "*" ? group : `${group}:topic:${topic}`;
          return agentId === undefined ? [] : { agentId, match: { channel, accountId, peer: { kind: "group", id } } };
        }),
      );
    return Object.entries(isObject(accounts) ? accounts : { default: {} }).flatMap(ofAccount);
  });
}
