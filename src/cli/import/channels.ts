import type { ChannelType } from "../../core/channel/channel-type.js";
import { MAX_HISTORY_LIMIT } from "../../core/channel/settings.js";
import { isObject, objectOr, valueAt } from "../../core/config/tree.js";
import { convertGroups, type GroupContext, setsLimits } from "./groups.js";
import { plainId } from "./ids.js";
import { mapValues, type Note, noteEach, type Path, type Section, wordsIn } from "./notes.js";
import type { ToolsSetUp } from "./tools.js";

/** Natter's previews for OpenClaw's modes. */
const STREAMING_MODES = new Map<unknown, string>([
  [true, "partial"],
  [false, "off"],
  ["block", "partial"],
  ["progress", "partial"],
]);

export const importable = (types: readonly ChannelType[]) => types.filter(({ openClaw }) => openClaw);

function whyLeftOut(key: string, types: readonly ChannelType[]): string {
  const type = types.find(({ unlikeOpenClaw }) => unlikeOpenClaw?.key === key);
  if (!type)
    return "Natter has no such channel built in. An adapter of the Chat SDK may serve it: see docs/chat-sdk.md.";
  return `${type.unlikeOpenClaw?.reason}. Set ${type.name} up afresh, as docs/${type.id}.md says.`;
}

/** Names the person's channel by its id, where an alias stood. */
function plainPerson(types: readonly ChannelType[], person: string): string {
  const [prefix = "", ...rest] = person.replace(":user:", ":").split(":");
  const channel = types.find(({ openClaw }) => openClaw?.aliases?.includes(prefix));
  return [channel?.id ?? prefix, ...rest].join(":");
}

export function convertChannels(
  { channels, plugins, messages }: Section,
  { types, setUp }: { types: readonly ChannelType[]; setUp: ToolsSetUp },
  note: Note,
): Section {
  const { defaults, modelByChannel, ...sections } = objectOr(channels);
  const { groupPolicy, ...otherDefaults } = objectOr(defaults);
  noteEach(otherDefaults, ["channels", "defaults"], note);

  const historyLimit = valueAt(messages, ["groupChat", "historyLimit"]);
  const placed = new Set<string>();
  const converted: Section = {};
  for (const [id, section] of Object.entries(sections)) {
    const path = ["channels", id];
    const type = importable(types).find((type) => type.id === id);
    if (!type) {
      note(path, whyLeftOut(id, types));
      continue;
    }
    const { accounts, ...own } = flattenDm(section, path, note);
    const base = { groupPolicy, historyLimit, ...own };
    const modelFor = (place: string) => {
      placed.add(`${id}:${place}`);
      return valueAt(modelByChannel, [id, place]);
    };
    const context = { type, setUp, modelFor, note };
    const named = mapValues(objectOr(accounts), (account, name) => {
      const at = [...path, "accounts", name];
      return convertAccount(flattenDm(account, at, note), base, at, context);
    });
    const isOff = isTurnedOff(id, objectOr(section), objectOr(plugins));
    if (isOff) note([...path, "enabled"], "now false, as the rules under plugins left this channel out.");
    converted[id] = {
      ...convertAccount(base, {}, path, context),
      ...(isObject(accounts) && { accounts: named }),
      ...(isOff && { enabled: false }),
    };
  }

  for (const [id, models] of Object.entries(objectOr(modelByChannel))) {
    for (const place of Object.keys(objectOr(models)).filter((place) => !placed.has(`${id}:${place}`))) {
      note(
        ["channels", "modelByChannel", id, place],
        "only a listed group or topic has a model of its own. Use /model there.",
      );
    }
  }
  return converted;
}

/** A channel that is switched on needs no place in `plugins.allow`. */
function isTurnedOff(id: string, { enabled }: Section, plugins: Section): boolean {
  const allowed = enabled === true ? [] : wordsIn(plugins.allow);
  const switches = [plugins.enabled, valueAt(plugins, ["entries", id, "enabled"])];
  return (
    switches.includes(false) || wordsIn(plugins.deny).includes(id) || (allowed.length > 0 && !allowed.includes(id))
  );
}

/** Older files keep the rules for direct messages under `dm`. */
function flattenDm(section: unknown, path: Path, note: Note): Section {
  const { dm, ...flat } = objectOr(section);
  const { policy, allowFrom, enabled, ...rest } = objectOr(dm);
  noteEach(rest, [...path, "dm"], note);
  return {
    ...(policy !== undefined && { dmPolicy: policy }),
    ...(allowFrom !== undefined && { allowFrom }),
    ...flat,
    ...(enabled === false && { dmPolicy: "disabled" }),
  };
}

/** Spells out who may chat, so that nothing depends on the two products inheriting alike. */
function convertAccount(own: Section, base: Section, path: Path, context: GroupContext): Section {
  const { type, note } = context;
  const { groupsKey = "groups", leftOut = {} } = type.openClaw ?? {};
  const {
    groups,
    [groupsKey]: listedGroups,
    groupAllowFrom,
    requireMention,
    streamMode,
    streaming = streamMode,
    ...rest
  } = own;
  for (const [key, reason] of Object.entries(leftOut)) {
    noteEach({ [key]: rest[key] }, path, note, reason);
    delete rest[key];
  }

  const account = { ...base, ...own };
  const allowFrom = Array.isArray(account.allowFrom) ? account.allowFrom.map((id) => plainId(type, id)) : [];
  let { dmPolicy = "pairing" } = account;
  if (dmPolicy === "open" && !allowFrom.includes("*")) {
    dmPolicy = "allowlist";
    note([...path, "dmPolicy"], 'now "allowlist", as "open" needed "*" in allowFrom to admit everyone.');
  }
  if (setsLimits(account.direct)) {
    dmPolicy = "disabled";
    note([...path, "dmPolicy"], 'now "disabled", as Natter cannot keep the limits under "direct".');
  }

  if (Number(rest.historyLimit) > MAX_HISTORY_LIMIT) {
    rest.historyLimit = MAX_HISTORY_LIMIT;
    note([...path, "historyLimit"], `now ${MAX_HISTORY_LIMIT}, which is the most.`);
  }

  const { mode, ...previews } = isObject(streaming) ? streaming : { mode: streaming };
  if (typeof mode === "string" && STREAMING_MODES.has(mode))
    note([...path, "streaming"], 'now "partial", a draft that grows.');
  return {
    ...rest,
    ...(streaming !== undefined && { streaming: { ...previews, mode: STREAMING_MODES.get(mode) ?? mode } }),
    dmPolicy,
    allowFrom,
    ...convertGroups(account, path, context),
  };
}

/** In Natter an owner may chat whatever `allowFrom` says, so one whom an allowlist kept out is not made an owner. */
export function convertCommands(
  written: Section,
  channels: Section,
  types: readonly ChannelType[],
  note: Note,
): Section {
  const commands = { ...objectOr(written.commands) };
  if (commands.text === false) {
    commands.allowFrom = {};
    note(["commands", "allowFrom"], "now empty, as commands.text was false. List who may use commands.");
  }
  if (!Array.isArray(commands.ownerAllowFrom)) return commands;

  const owners = wordsIn(commands.ownerAllowFrom).map((owner) => plainPerson(types, owner));
  commands.ownerAllowFrom = owners.filter((owner, i) => {
    const [channel = "", id = ""] = owner.split(":");
    if (channel in objectOr(written.channels) && !(channel in channels)) {
      note(["commands", "ownerAllowFrom", i], `${channel} is not carried over.`);
      return false;
    }
    const section = objectOr(channels[channel]);
    const isKeptOut = [section, ...Object.values(objectOr(section.accounts))]
      .map(objectOr)
      .some(
        ({ dmPolicy, allowFrom }) =>
          dmPolicy === "allowlist" && ![id, "*"].some((it) => wordsIn(allowFrom).includes(it)),
      );
    if (isKeptOut)
      note(["commands", "ownerAllowFrom", i], "an allowlist kept this person out, and an owner may always chat.");
    return !isKeptOut;
  });
  return commands;
}
