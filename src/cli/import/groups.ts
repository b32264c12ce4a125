import type { ChannelType } from "../../core/channel/channel-type.js";
import { isObject, objectOr } from "../../core/config/tree.js";
import { type Note, noteEach, type Path, type Section, wordsIn } from "./notes.js";

// In Natter every member of an open group may chat. So a group that was open to only some people stays closed.

interface Listed {
  id: string;
  path: Path;
  entry: Section;
}

const SENDER_LISTS = ["allowFrom", "users", "roles"];
const OTHER_LIMITS = ["tools", "toolsBySender", "dmPolicy"];

/** Whether an entry, or a topic in it, shuts anyone or any tool out. */
export function setsLimits(entry: unknown): boolean {
  return Object.entries(objectOr(entry)).some(([key, value]) => {
    if (SENDER_LISTS.includes(key)) return !wordsIn(value).includes("*");
    if (key === "enabled" || key === "allow") return value !== true;
    if (key === "groupPolicy") return value !== "open";
    return OTHER_LIMITS.includes(key) || setsLimits(value);
  });
}

/** `account` has inherited its channel's keys. */
export function convertGroups({ openClaw }: ChannelType, account: Section, path: Path, note: Note): Section {
  const { groupsKey = "groups", groupId, allowFromLimitsGroups, wildcardRefusal } = openClaw ?? {};
  const { groupPolicy = "allowlist", groupAllowFrom, allowFrom, requireMention } = account;
  if (groupPolicy !== "allowlist" && groupPolicy !== "open") return { groupPolicy: "disabled" };

  const written = listed(account[groupsKey], [...path, groupsKey]);
  const all =
    groupPolicy === "open" && written.length === 0 ? [{ id: "*", path: [...path, "groupPolicy"], entry: {} }] : written;
  const senders = groupAllowFrom ?? (allowFromLimitsGroups && groupPolicy !== "open" ? (allowFrom ?? []) : ["*"]);
  if (groupAllowFrom) note([...path, "groupAllowFrom"], "Natter has no list of who may speak in groups.");

  const whyClosed = ({ id, entry }: Listed): string | undefined => {
    const isForAll = wordsIn(entry.allowFrom ?? senders).includes("*") || entry.groupPolicy === "open";
    if (id !== "*" && !groupId?.test(id)) return "Natter knows a group by its id, not by its name.";
    if (!isForAll || setsLimits(entry) || all.some((other) => other.id === "*" && setsLimits(other.entry))) {
      return "it was off, or limited to some people or tools, and in Natter all its members could chat.";
    }
    if (id !== "*") return undefined;
    if (wildcardRefusal) return wildcardRefusal;
    return all.some((other) => other.id !== "*" && whyClosed(other)) ? "it would open the closed ones too." : undefined;
  };

  const groups: Section = {};
  for (const group of all) {
    const reason = whyClosed(group);
    if (reason) {
      note(group.path, `left closed: ${reason}`);
      continue;
    }
    const {
      requireMention: mention = requireMention,
      enabled,
      allow,
      allowFrom,
      users,
      groupPolicy,
      ...rest
    } = group.entry;
    noteEach(rest, group.path, note);
    groups[group.id] = { requireMention: mention !== false };
  }
  return { groupPolicy: "allowlist", groups };
}

/** A server that lists channels stands for those alone. */
function listed(section: unknown, path: Path): Listed[] {
  return Object.entries(objectOr(section)).flatMap(([id, value]): Listed[] => {
    const { channels, ...entry } = isObject(value) ? value : { enabled: value ?? true, channels: undefined };
    const inner = listed(channels, [...path, id, "channels"]);
    if (inner.length === 0) return [{ id, path: [...path, id], entry }];

    const limit = setsLimits(entry) && { enabled: false };
    const isWhole = inner.length === 1;
    return inner.map((channel) => ({
      ...channel,
      id: channel.id !== "*" ? channel.id : isWhole ? id : "",
      entry: { ...entry, ...channel.entry, ...limit },
    }));
  });
}
