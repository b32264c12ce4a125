import type { ChannelType } from "../../core/channel/channel-type.js";
import { ROLE_PREFIX } from "../../core/channel/settings.js";
import { isObject, objectOr } from "../../core/config/tree.js";
import { plainId } from "./ids.js";
import { mapValues, type Note, noteEach, type Path, type Section, unlessEmpty, wordsIn } from "./notes.js";
import { convertToolFilter, type ToolsSetUp } from "./tools.js";

// A place with a limit that Natter cannot keep stays closed, and so does any wider entry that would open it.

export interface GroupContext {
  type: ChannelType;
  setUp: ToolsSetUp;
  /** The model that `channels.modelByChannel` gives a group or a topic. */
  modelFor(place: string): unknown;
  note: Note;
}

interface Listed {
  id: string;
  path: Path;
  entry: Section;
  /** The id of the server that it is listed under. */
  server?: string;
}

const SENDER_LISTS = ["allowFrom", "users", "roles"];
const OTHER_LIMITS = ["tools", "toolsBySender", "dmPolicy"];
/** Each platform's ids have a digit, and no mark such as `@`. */
const PERSON_ID = /^(?:\*|[A-Z]*\d[A-Z\d]*)$/;

/** Whether an entry, or a topic in it, shuts anyone or any tool out. */
export function setsLimits(entry: unknown): boolean {
  return Object.entries(objectOr(entry)).some(([key, value]) => {
    if (SENDER_LISTS.includes(key)) return !wordsIn(value).includes("*");
    if (key === "enabled" || key === "allow") return value !== true;
    if (key === "groupPolicy") return value !== "open";
    return OTHER_LIMITS.includes(key) || setsLimits(value);
  });
}

const isOff = ({ enabled, allow, groupPolicy }: Section) =>
  [enabled, allow].includes(false) || groupPolicy === "disabled";

/** `account` has inherited its channel's keys. */
export function convertGroups(account: Section, path: Path, context: GroupContext): Section {
  const { type, note } = context;
  const { groupsKey = "groups", groupId, allowFromLimitsGroups, wildcardRefusal } = type.openClaw ?? {};
  const { groupPolicy = "allowlist", groupAllowFrom, allowFrom, requireMention } = account;
  if (groupPolicy !== "allowlist" && groupPolicy !== "open") return { groupPolicy: "disabled" };

  const written = listed(account[groupsKey], [...path, groupsKey]);
  const all: Listed[] =
    groupPolicy === "open" && written.length === 0 ? [{ id: "*", path: [...path, "groupPolicy"], entry: {} }] : written;
  if (groupPolicy === "open" && !all.some(({ id }) => id === "*"))
    note([...path, "groupPolicy"], "only the listed groups are open.");
  const senders =
    groupPolicy === "open" ? undefined : (groupAllowFrom ?? (allowFromLimitsGroups ? (allowFrom ?? []) : undefined));

  const isId = (id: string) => id === "*" || groupId?.test(id) === true;
  const hasId = ({ id }: Listed) => isId(id);
  const wildcard = all.find(({ id }) => id === "*")?.entry ?? {};
  const whyClosed = (group: Listed, admitted: string[]): string | undefined => {
    const { id, entry } = group;
    if (!hasId(group)) return "Natter knows a group by its id, not by its name.";
    if (isOff(entry)) return "it was off.";
    if (admitted.length === 0) return "nobody who could chat there is given by id.";
    if (entry.toolsBySender ?? wildcard.toolsBySender) return "Natter has no tool rules by sender.";
    if (setsLimits(objectOr(entry.topics)["*"])) return "Natter has no limits for all of a group's topics.";
    if (id === "*" && wildcardRefusal) return wildcardRefusal;
    const covers = (other: Listed) => id === "*" || other.server === id;
    const hidesLimit = (other: Listed) =>
      (!hasId(other) && setsLimits(other.entry)) || (id === "*" && !isId(other.server ?? "*"));
    const opensMore = all.some((other) => covers(other) && hidesLimit(other));
    return opensMore ? "it would open one that had limits and is given by name." : undefined;
  };

  const groups: Record<string, Section> = {};
  for (const group of all) {
    const admitted = admittedTo(group, wildcard.allowFrom ?? senders, context);
    const reason = whyClosed(group, admitted);
    if (reason) {
      note(group.path, `left closed: ${reason}`);
      if (hasId(group) && group.id !== "*") groups[group.id] = { enabled: false };
      continue;
    }
    if (!admitted.includes("*")) note(group.path, "owners, members and paired people can chat there too.");
    const { allowFrom, users, roles, groupPolicy, topics, ...entry } = group.entry;
    const { "*": everyTopic, ...ownTopics } = objectOr(topics);
    noteEach({ "*": everyTopic }, [...group.path, "topics"], note, "Natter takes topics by id.");
    groups[group.id] = {
      ...convertPlace({ requireMention, ...entry }, group.id, group.path, context),
      // Spelled out wherever a wider entry could have a list, which this one would take over.
      allowFrom: admitted.includes("*") && all.length === 1 ? undefined : admitted,
      topics: unlessEmpty(mapValues(ownTopics, (topic, id) => convertTopic(objectOr(topic), id, group, context))),
    };
  }
  return { groupPolicy: "allowlist", groups: withServersClosed(groups, all) };
}

/** A server that lists its channels opens no others, whatever `*` says. Those that it lists stay open if it is closed. */
function withServersClosed(groups: Record<string, Section>, all: readonly Listed[]): Section {
  const closed = { ...groups };
  for (const { id, server } of all) {
    if (server === undefined || server === id) continue;
    if (closed["*"]) closed[server] ??= { enabled: false };
    if (closed[id] && closed[server]?.enabled === false) closed[id] = { enabled: true, ...closed[id] };
  }
  return closed;
}

function admittedTo({ entry, path }: Listed, otherwise: unknown, { type, note }: GroupContext): string[] {
  if (entry.groupPolicy === "open") return ["*"];
  const roles = wordsIn(entry.roles).map((role) => ROLE_PREFIX + role);
  const listedUsers = wordsIn(entry.users).length + roles.length > 0 ? wordsIn(entry.users) : undefined;
  const people = wordsIn(entry.allowFrom ?? listedUsers ?? otherwise ?? ["*"]).map((id) => String(plainId(type, id)));

  const names = people.filter((id) => !PERSON_ID.test(id));
  if (names.length > 0) note(path, `Natter knows people by id, so ${names.join(", ")} cannot chat there.`);
  return [...people.filter((id) => PERSON_ID.test(id)), ...roles];
}

function convertTopic(topic: Section, id: string, group: Listed, context: GroupContext): Section {
  const path = [...group.path, "topics", id];
  // Its agent becomes a binding.
  const { agentId, allowFrom, groupPolicy, toolsBySender, ...entry } = topic;
  if (isOff(topic)) return { enabled: false };
  if (toolsBySender || setsLimits({ allowFrom: allowFrom ?? ["*"], groupPolicy: groupPolicy ?? "open" })) {
    context.note(path, "left closed: Natter limits who may chat by group, and not by topic.");
    return { enabled: false };
  }
  if (allowFrom ?? groupPolicy) context.note(path, "only those who may chat in its group can chat there.");
  return convertPlace(entry, `${group.id}:topic:${id}`, path, context);
}

/** What a group and a topic both have. */
function convertPlace(entry: Section, key: string, path: Path, { setUp, modelFor, note }: GroupContext): Section {
  const { requireMention, systemPrompt, tools, historyLimit, enabled, allow, ...rest } = entry;
  noteEach(rest, path, note);
  return {
    requireMention,
    prompt: systemPrompt,
    model: modelFor(key),
    historyLimit,
    tools: unlessEmpty(convertToolFilter(objectOr(tools), setUp, [...path, "tools"], note)),
  };
}

/** A server that lists channels stands for those alone, and for itself only if one of them is `*`. */
function listed(section: unknown, path: Path): Listed[] {
  return Object.entries(objectOr(section)).flatMap(([id, value]): Listed[] => {
    const { channels, ...entry } = isObject(value) ? value : { enabled: value ?? true, channels: undefined };
    const inner = listed(channels, [...path, id, "channels"]);
    if (inner.length === 0) return [{ id, path: [...path, id], entry }];

    return inner.map((channel) => ({
      ...channel,
      id: channel.id === "*" ? id : channel.id,
      server: id,
      entry: { ...entry, ...channel.entry, ...(isOff(entry) && { enabled: false }) },
    }));
  });
}
