import { didYouMean } from "../../base/did-you-mean.js";
import { clipLine } from "../../base/text.js";
import { personId, senderIdOf } from "../../core/channel/account.js";
import type { ChannelOutline } from "../../core/channel/channel-type.js";
import { idFault } from "../../core/channel/ids.js";
import { type PlaceSettings, ROLE_PREFIX } from "../../core/channel/settings.js";
import type { ConfigFault } from "../../core/config/faults.js";
import type { Models } from "../../models/providers/models.js";
import { couldBeOn } from "./bans.js";
import { EVERYONE } from "./places.js";

const ONLY_BY_ID = "counts only in a group that is listed by its id, as anyone can make a group and be its admin.";

/** An account's groups, each with its path in the configuration. */
export function groupsOf({ id, accountId = "default", settings }: ChannelOutline) {
  const account = accountId === "default" ? ["channels", id] : ["channels", id, "accounts", accountId];
  return Object.entries(settings?.groups ?? {}).map(([name, group]) => ({
    name,
    group: group ?? {},
    path: [...account, "groups", name],
  }));
}

/** The same for its groups and their topics. */
export function placesOf(channel: ChannelOutline): { place: PlaceSettings; path: string[] }[] {
  return groupsOf(channel).flatMap(({ group, path }) => [
    { place: group, path },
    ...Object.entries(group.topics ?? {}).map(([id, topic]) => ({ place: topic ?? {}, path: [...path, "topics", id] })),
  ]);
}

/** Finds a group's or a topic's model that does not exist, and people, roles and topics that could never count. */
export function placeFaults(models: Models, channels: readonly ChannelOutline[]): ConfigFault[] {
  const unknownModels = channels.flatMap(placesOf).flatMap(({ place: { model }, path }) => {
    if (!model || models.find(model)) return [];
    const hint = didYouMean(
      model,
      models.list().map(({ ref }) => ref),
    );
    return {
      path: [...path, "model"],
      message: `there is no model "${model}".${hint} List it under agents.defaults.models.`,
    };
  });
  return [...unknownModels, ...channels.flatMap(listFaults)];
}

function listFaults(channel: ChannelOutline): ConfigFault[] {
  return groupsOf(channel).flatMap(({ name, group, path }) => {
    const faultAt = (keys: PropertyKey[], message?: string) => (message ? [{ path: [...path, ...keys], message }] : []);
    const entryFault = (entry: string) => {
      if (entry === EVERYONE) return undefined;
      if (!entry.startsWith(ROLE_PREFIX))
        return couldBeOn(channel, personId(channel.id, senderIdOf(channel.id, entry)))
          ? undefined
          : `"${clipLine(entry, 60)}" can match nobody. Give a person's id, or a role as role:<id>.`;
      if (name === EVERYONE) return `a role ${ONLY_BY_ID}`;
      return channel.idShapes?.role && idFault(channel, entry.slice(ROLE_PREFIX.length), ["role"]);
    };

    return [
      ...(["members", "moderators", "topics"] as const).flatMap((key) =>
        faultAt([key], name === EVERYONE && group[key] ? ONLY_BY_ID : undefined),
      ),
      ...(["allowFrom", "members", "moderators"] as const).flatMap((key) =>
        (group[key] ?? []).flatMap((entry, i) => faultAt([key, i], entryFault(String(entry)))),
      ),
    ];
  });
}
