import { CLI, idsOn, peopleOn, WEB } from "../../core/channel/account.js";
import type { Channel, IdKind } from "../../core/channel/channel.js";
import type { ChannelOutline } from "../../core/channel/channel-type.js";
import { idFault } from "../../core/channel/ids.js";
import { type ConfigFault, oneOf } from "../../core/config/faults.js";
import { BUILT_IN_CHANNELS } from "../built-in-channels.js";
import type { Config } from "../config/schema.js";

/** A configuration may name these while they are not turned on. */
const BUILT_IN = [...Object.keys(BUILT_IN_CHANNELS), WEB, CLI];

/**
 * Checks every key that names a channel, an account or a chat. A typo there would match nothing in silence, and send people
 * to the wrong agent.
 */
export function channelNameFaults(
  { bindings, budgets, commands, messages }: Config,
  channels: readonly ChannelOutline[],
): ConfigFault[] {
  const ids = [...new Set([...channels.map(({ id }) => id), ...BUILT_IN])];
  const channelAt = oneOf("channel", ids);
  const keysAmong = (map: unknown, wildcard: string, path: string[]) =>
    Object.keys(typeof map === "object" ? (map ?? {}) : {}).flatMap((id) =>
      oneOf("channel", [...ids, wildcard])(id, [...path, id]),
    );

  return [
    ...bindings.flatMap(({ match: { channel, accountId = "*" } }, i) => {
      const accounts = channels.flatMap(({ id, accountId = "default" }) => (id === channel ? accountId : []));
      const path = ["bindings", i, "match"];
      if (accounts.length === 0) return channelAt(channel, [...path, "channel"]);
      return oneOf("account", [...accounts, "*"])(accountId, [...path, "accountId"]);
    }),
    ...bindings.flatMap(({ match: { channel, peer } }, i) => {
      const platform = channels.find(({ id, idShapes }) => id === channel && idShapes);
      if (!platform || !peer) return [];
      const kind = peer.kind === "direct" ? "person" : "group";
      return idFaults(platform, peer.id, [kind], ["bindings", i, "match", "peer", "id"]);
    }),
    ...bindings.flatMap(({ match: { channel, server, roles = [] } }, i) => {
      const platform = channels.find(({ id, idShapes }) => id === channel && idShapes);
      const path = ["bindings", i, "match"];
      if (!platform) return [];
      return [
        ...(server ? idFaults(platform, server, ["server"], [...path, "server"]) : []),
        ...(platform.idShapes?.role ? roles : []).flatMap((role, j) =>
          idFaults(platform, role, ["role"], [...path, "roles", j]),
        ),
      ];
    }),
    ...Object.entries(budgets.pools).flatMap(([name, pool]) =>
      (["people", "roles", "groups"] as const).flatMap((list) =>
        pool[list].flatMap((id, i) => channelAt(id.split(":")[0] ?? "", ["budgets", "pools", name, list, i])),
      ),
    ),
    ...groupFaults(channels),
    ...commands.ownerAllowFrom.flatMap((owner, i) =>
      channelAt(owner.split(":")[0] ?? "", ["commands", "ownerAllowFrom", i]),
    ),
    ...keysAmong(commands.allowFrom, "*", ["commands", "allowFrom"]),
    ...keysAmong(messages.responseUsage, "default", ["messages", "responseUsage"]),
    ...shared(channels, "token", ({ secrets }) => secrets?.[0]),
    ...shared(channels, "webhookUrl", ({ webhookUrl }) => webhookUrl && URL.parse(webhookUrl)?.href),
  ];
}

function groupFaults(channels: readonly ChannelOutline[]): ConfigFault[] {
  const isDefault = ({ accountId = "default" }: ChannelOutline) => accountId === "default";
  const groupsOf = (channel?: ChannelOutline) => Object.keys(channel?.settings?.groups ?? {});

  return channels.flatMap((channel) => {
    const { id, accountId = "" } = channel;
    const section = isDefault(channel) ? ["channels", id] : ["channels", id, "accounts", accountId];
    // What a named account inherits is reported once, where it was written.
    const inherited = isDefault(channel) ? [] : groupsOf(channels.find((other) => other.id === id && isDefault(other)));
    return groupsOf(channel)
      .filter((group) => group !== "*" && !inherited.includes(group))
      .flatMap((group) => idFaults(channel, group, ["group", "server"], [...section, "groups", group]));
  });
}

function idFaults(channel: ChannelOutline, id: string, kinds: IdKind[], path: ConfigFault["path"]): ConfigFault[] {
  const message = idFault(channel, id, kinds);
  return message ? [{ path, message }] : [];
}

/** A warning for each name that stands where a person's id belongs. It is no fault, as the rest of its list works. */
export function strayNames({ commands }: Config, channels: readonly Channel[]): string[] {
  const warnings = channels.flatMap(({ id: channelId, settings, personIdShape }) => {
    const straysIn = (list: string, ids: readonly string[] = []) =>
      [...idsOn(channelId, ids)]
        .filter((id) => id !== "*" && personIdShape?.test(id) === false)
        .map(
          (id) => `${list}: "${id}" is not an id on ${channelId}, and matches nobody. /whoami tells a person theirs.`,
        );

    return [
      ...straysIn("commands.ownerAllowFrom", peopleOn(channelId, commands.ownerAllowFrom)),
      ...straysIn(`commands.allowFrom.${channelId}`, commands.allowFrom?.[channelId]),
      ...straysIn(`channels.${channelId}.allowFrom`, settings?.allowFrom?.map(String)),
    ];
  });
  return [...new Set(warnings)];
}

function shared(
  channels: readonly ChannelOutline[],
  what: string,
  read: (channel: ChannelOutline) => string | undefined,
): ConfigFault[] {
  const nameOf = ({ accountId = "default" }: ChannelOutline) => accountId;
  return channels.flatMap((channel, i) => {
    const value = read(channel);
    const rivals = channels.slice(0, i).filter((other) => other.id === channel.id && nameOf(other) !== nameOf(channel));
    const twin = rivals.find((other) => value && read(other) === value);
    if (!twin) return [];
    const message = `has the same ${what} as the account "${nameOf(twin)}", so they would fight over its messages.`;
    return [{ path: ["channels", channel.id, "accounts", nameOf(channel)], message }];
  });
}
