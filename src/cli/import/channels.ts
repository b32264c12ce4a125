import type { ChannelType } from "../../core/channel/channel-type.js";
import { isObject, objectOr, valueAt } from "../../core/config/tree.js";
import { convertGroups, setsLimits } from "./groups.js";
import { mapValues, type Note, noteEach, type Path, type Section, wordsIn } from "./notes.js";

/** Drops the prefixes and the mention marks that an id may be written with. */
function plainId({ id: channel, openClaw }: ChannelType, id: unknown): unknown {
  const prefixes = [channel, ...(openClaw?.aliases ?? []), "user"].join("|");
  return typeof id === "string" ? id.replace(new RegExp(`^((${prefixes}):)+|^<@!?|>$`, "gi"), "") : id;
}

/** Names the person's channel by its id, where an alias stood. */
function plainPerson(types: readonly ChannelType[], person: string): string {
  const [prefix = "", ...rest] = person.replace(":user:", ":").split(":");
  const channel = types.find(({ openClaw }) => openClaw?.aliases?.includes(prefix));
  return [channel?.id ?? prefix, ...rest].join(":");
}

export function convertChannels({ channels, plugins }: Section, types: readonly ChannelType[], note: Note): Section {
  const { defaults, ...sections } = objectOr(channels);
  const { groupPolicy, ...otherDefaults } = objectOr(defaults);
  noteEach(otherDefaults, ["channels", "defaults"], note);

  const converted: Section = {};
  for (const [id, section] of Object.entries(sections)) {
    const path = ["channels", id];
    const type = types.find((type) => type.id === id);
    if (!type) {
      note(path, `Natter's channels are ${types.map((type) => type.id).join(", ")}.`);
      continue;
    }
    const { accounts, ...own } = flattenDm(section, path, note);
    const base = { groupPolicy, ...own };
    const named = mapValues(objectOr(accounts), (account, name) => {
      const at = [...path, "accounts", name];
      return convertAccount(type, flattenDm(account, at, note), base, at, note);
    });
    const isOff = isTurnedOff(id, objectOr(plugins));
    if (isOff) note([...path, "enabled"], "now false, as the rules under plugins left this channel out.");
    converted[id] = {
      ...convertAccount(type, base, {}, path, note),
      ...(isObject(accounts) && { accounts: named }),
      ...(isOff && { enabled: false }),
    };
  }
  return converted;
}

function isTurnedOff(id: string, plugins: Section): boolean {
  const allowed = wordsIn(plugins.allow);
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
function convertAccount(type: ChannelType, own: Section, base: Section, path: Path, note: Note): Section {
  const { groupsKey = "groups", leftOut = {} } = type.openClaw ?? {};
  const { groups, [groupsKey]: listedGroups, groupAllowFrom, requireMention, streaming, ...rest } = own;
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

  const mode = typeof streaming === "boolean" ? (streaming ? "partial" : "off") : streaming;
  return {
    ...rest,
    ...(mode !== undefined && { streaming: isObject(mode) ? mode : { mode } }),
    dmPolicy,
    allowFrom,
    ...convertGroups(type, account, path, note),
  };
}

/** In Natter an owner may chat whatever `allowFrom` says, so one whom an allowlist kept out is not made an owner. */
export function convertCommands(
  written: unknown,
  channels: Section,
  types: readonly ChannelType[],
  note: Note,
): Section {
  const commands = { ...objectOr(written) };
  if (commands.text === false) {
    commands.allowFrom = {};
    note(["commands", "allowFrom"], "now empty, as commands.text was false. List who may use commands.");
  }
  if (!Array.isArray(commands.ownerAllowFrom)) return commands;

  const owners = wordsIn(commands.ownerAllowFrom).map((owner) => plainPerson(types, owner));
  commands.ownerAllowFrom = owners.filter((owner, i) => {
    const [channel = "", id = ""] = owner.split(":");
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
