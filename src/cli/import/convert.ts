import { mergeEnv } from "../../core/config/environment.js";
import { type ConfigFault, formatPath } from "../../core/config/faults.js";
import { isObject, objectOr, valueAt } from "../../core/config/tree.js";
import { VENDORS } from "../../models/providers/profiles/vendors.js";
import type { Project } from "../init/project.js";
import type { Destination } from "../init/trial.js";
import { convertAgents } from "./agents.js";
import { convertChannels, convertCommands } from "./channels.js";
import { mapValues, type Note, noteEach, type Path, type Section } from "./notes.js";
import { prune } from "./prune.js";
import { extractSecrets } from "./secrets.js";
import type { Source } from "./source.js";
import { convertTools } from "./tools.js";

export interface Conversion extends Project {
  workspaces: Map<string, string>;
  /** A line for each key that was left out or changed. */
  notes: string[];
  needed: ConfigFault[];
}

/** Translates what differs between the products. What has the same name passes through, if Natter's checks take it. */
export function convert(source: Source, destination: Destination): Conversion {
  const notes = new Set<string>();
  const note: Note = (path, reason) => notes.add(`${formatPath(asWritten(path, source.settings))}: ${reason}`);

  const { $schema, gateway, auth, plugins, ...written } = source.settings;
  noteEach({ $schema }, [], note, "it describes OpenClaw's file.");
  noteEach({ gateway }, [], note, "Natter's gateway has its own port and token, and starts on loopback.");
  noteEach({ plugins }, [], note, "OpenClaw's plugins do not run in Natter.");
  noteEach({ auth }, [], note, "only keys and tokens carry over, from the main agent's auth-profiles.json.");

  const servers = enabledServers(written.mcp, note);
  const context = { folder: source.folder, servers: Object.keys(servers), hasExecRules: source.hasExecRules };
  const sandbox = valueAt(written, ["agents", "defaults", "sandbox"]);
  const { agents, workspaces } = convertAgents(written.agents, context, note);
  const channels = convertChannels(source.settings, destination.channelTypes, note);
  const draft = {
    ...written,
    agents,
    channels,
    auth: { profiles: storedKeys(source.profiles) },
    mcp: { ...objectOr(written.mcp), servers },
    commands: convertCommands(written.commands, channels, destination.channelTypes, note),
    tools: convertTools(written.tools, { ...context, sandbox }, ["tools"], note),
    bindings: Array.isArray(written.bindings) ? written.bindings.map((it) => withAccount(it, channels)) : undefined,
  };

  // A token for a channel that the file does not describe would turn that channel on.
  const tokens = destination.channelTypes.flatMap(({ id, env }) => (id in channels ? Object.values(env) : []));
  const usual = [...tokens, ...VENDORS.flatMap(({ keyVariables = [] }) => keyVariables)];
  const pruned = prune(draft, { ...destination, env: mergeEnv(source.variables, destination.env) }, note);
  const { settings, variables } = extractSecrets(withoutBlanks(pruned.settings), source.variables, usual);
  const unused = Object.keys(source.variables).filter((name) => !(name in variables));
  for (const name of unused) note(["env", name], "nothing that was carried over reads it.");
  return { settings, variables, workspaces, notes: [...notes].sort(), needed: pruned.needed };
}

/** An empty section under `channels` or `commands` has a meaning. Elsewhere it is clutter. */
function withoutBlanks(settings: unknown): Section {
  const isBlank = (value: unknown): boolean => isObject(value) && Object.values(value).every(isBlank);
  const sections = Object.entries(objectOr(settings)).filter(([key, section]) =>
    ["channels", "commands"].includes(key) ? Object.keys(objectOr(section)).length > 0 : !isBlank(section),
  );
  return Object.fromEntries(sections);
}

function asWritten(path: Path, settings: Section): Path {
  const [section, key, index, ...rest] = path;
  const id = Object.keys(objectOr(valueAt(settings, ["agents", "entries"])))[Number(index)];
  return section === "agents" && key === "list" && id ? ["agents", "entries", id, ...rest] : path;
}

function enabledServers(mcp: unknown, note: Note): Section {
  const servers = Object.entries(objectOr(objectOr(mcp).servers)).filter(([name, server]) => {
    const isOff = objectOr(server).enabled === false;
    if (isOff) note(["mcp", "servers", name], "it was turned off.");
    return !isOff;
  });
  return Object.fromEntries(servers);
}

/** An OAuth sign-in has neither a key nor a token, and so is pruned with a note. */
function storedKeys(profiles: Section): Section {
  return mapValues(profiles, (profile) => {
    const { provider, keyRef, tokenRef, key = keyRef, token = tokenRef } = objectOr(profile);
    return { provider, key, token };
  });
}

/** A binding that names no account means the default one in OpenClaw, and all of them in Natter. */
function withAccount(binding: unknown, channels: Section): unknown {
  const match = objectOr(objectOr(binding).match);
  const hasAccounts = valueAt(channels, [String(match.channel), "accounts"]) !== undefined;
  return hasAccounts ? { ...objectOr(binding), match: { accountId: "default", ...match } } : binding;
}
