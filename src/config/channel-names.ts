import type { Channel } from "../channel/channel.js";
import { type ConfigFault, didYouMean } from "./faults.js";
import type { Config } from "./schema.js";

/**
 * Checks every place that names a channel or an account. A typo there would match nothing in silence, and send people
 * to the wrong agent. `otherIds` are channels that exist but are not turned on.
 */
export function channelNameFaults(
  { bindings, commands, messages }: Config,
  channels: readonly Channel[],
  otherIds: readonly string[] = [],
): ConfigFault[] {
  const ids = [...channels.map(({ id }) => id), ...otherIds];
  const among = (names: string[], what: string, name: string, path: PropertyKey[]) =>
    names.includes(name) ? [] : [{ path, message: `there is no ${what} "${name}".${didYouMean(name, names)}` }];
  const keysAmong = (map: unknown, wildcard: string, path: string[]) =>
    Object.keys(typeof map === "object" ? (map ?? {}) : {}).flatMap((id) =>
      among([...ids, wildcard], "channel", id, [...path, id]),
    );

  return [
    ...bindings.flatMap(({ match: { channel, accountId = "*" } }, i) => {
      const accounts = channels.flatMap(({ id, accountId = "default" }) => (id === channel ? accountId : []));
      const path = ["bindings", i, "match"];
      if (accounts.length === 0) return among(ids, "channel", channel, [...path, "channel"]);
      return among([...accounts, "*"], "account", accountId, [...path, "accountId"]);
    }),
    ...commands.ownerAllowFrom.flatMap((owner, i) =>
      among(ids, "channel", owner.split(":")[0] ?? "", ["commands", "ownerAllowFrom", i]),
    ),
    ...keysAmong(commands.allowFrom, "*", ["commands", "allowFrom"]),
    ...keysAmong(messages.responseUsage, "default", ["messages", "responseUsage"]),
    ...sharedCredentials(channels),
  ];
}

function sharedCredentials(channels: readonly Channel[]): ConfigFault[] {
  return channels.flatMap(({ id, accountId = "default", secrets: [token] = [] }, i) => {
    const twin = channels.slice(0, i).find((other) => token && other.id === id && other.secrets?.[0] === token);
    const message = `has the same token as the account "${twin?.accountId ?? "default"}", so they would fight over its messages.`;
    return twin ? [{ path: ["channels", id, "accounts", accountId], message }] : [];
  });
}
