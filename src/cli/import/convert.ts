import { mergeEnv } from "../../core/config/environment.js";
import { type ConfigFault, formatPath } from "../../core/config/faults.js";
import { isObject, objectOr, valueAt } from "../../core/config/tree.js";
import { VENDORS } from "../../models/providers/profiles/vendors.js";
import type { Project } from "../init/project.js";
import type { Destination } from "../init/trial.js";
import { convertAgents } from "./agents.js";
import { convertBindings } from "./bindings.js";
import { convertChannels, convertCommands, importable } from "./channels.js";
import { convertHooks } from "./hooks.js";
import { convertServers } from "./mcp.js";
import { mapValues, type Note, noteEach, type Path, type Section, unlessEmpty } from "./notes.js";
import { prune } from "./prune.js";
import { extractSecrets } from "./secrets.js";
import { convertSearch, convertSpeech, convertTranscription } from "./services.js";
import { convertSkillSettings } from "./skills.js";
import type { Source } from "./source.js";
import { convertTools, type ToolContext } from "./tools.js";
import type { Workspace } from "./workspaces.js";

export interface Conversion extends Project {
  workspaces: Map<string, Workspace>;
  /** A line for each key that was left out or changed. */
  notes: string[];
  needed: ConfigFault[];
}

/** Translates what differs between the products. What has the same name passes through, if Natter's checks take it. */
export function convert(source: Source, destination: Destination): Conversion {
  const notes = new Set<string>();
  const note: Note = (path, reason) => notes.add(`${formatPath(asWritten(path, source.settings))}: ${reason}`);

  const { $schema, gateway, auth, plugins, tts, memory, cron, ...written } = source.settings;
  noteEach({ $schema }, [], note, "it describes OpenClaw's file.");
  noteEach({ gateway }, [], note, "Natter's gateway has its own port and token, and starts on loopback.");
  noteEach({ plugins }, [], note, "OpenClaw's plugins do not run in Natter.");
  noteEach({ auth }, [], note, "only the stored keys and tokens carry over, in the order that they were stored.");
  const { enabled, store, ...cronSettings } = objectOr(cron);
  noteEach(cronSettings, ["cron"], note);
  for (const agent of source.stored.agentsWithProfiles) note(["auth", agent], "that agent's own sign-ins stay behind.");

  const types = importable(destination.channelTypes);
  const servers = convertServers(written.mcp, note);
  const { dmScope = "main", ...session } = objectOr(written.session);
  const isOwnerInMain = dmScope === "main";
  if (valueAt(written, ["session", "dmScope"]) && !String(dmScope).includes("channel")) {
    note(["session", "dmScope"], "in Natter each person has a session of their own on each account.");
  }
  const search = convertSearch(source, note);
  const setUp = { servers: Object.keys(servers), hasSearch: search !== undefined };
  const context = { setUp, isOwnerInMain };
  const { agents, workspaces } = convertAgents(source, context, note);
  if (!valueAt(agents, ["defaults", "model"]))
    note(["agents", "defaults", "model"], "not set, and OpenClaw's own default does not carry over. Name a model.");
  const channels = convertChannels(source.settings, { types: destination.channelTypes, setUp }, note);
  const draft = {
    ...written,
    session,
    agents,
    channels,
    auth: { profiles: storedKeys(source.stored.profiles, note) },
    mcp: { ...objectOr(written.mcp), servers },
    commands: convertCommands(written, channels, types, note),
    tools: { ...sharedTools(source, context, note), web: search && { search } },
    bindings: unlessEmpty(convertBindings(source.settings, types)),
    skills: convertSkillSettings(written.skills, note),
    hooks: convertHooks(written.hooks, types, note),
    messages: convertMessages(objectOr(written.messages), note),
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

function sharedTools(source: Source, context: ToolContext, note: Note): Section {
  const { media, web, ...tools } = objectOr(source.settings.tools);
  const path = ["agents", "defaults", "sandbox"];
  const sandbox = { settings: objectOr(valueAt(source.settings, path)), path };
  const { hasExecRules } = source.stored;
  const [audio, speech] = [convertTranscription(source, note), convertSpeech(source, note)];
  return {
    ...convertTools(
      { ...tools, web: { ...objectOr(web), search: undefined } },
      { ...context, sandbox, hasExecRules },
      ["tools"],
      note,
    ),
    media: (audio ?? speech) && { audio, speech },
  };
}

/** Its speech and its limit on a group's history have other places. */
function convertMessages({ tts, groupChat, queue, ...rest }: Section, note: Note): Section {
  const { historyLimit, ...group } = objectOr(groupChat);
  noteEach(group, ["messages", "groupChat"], note);
  // Steering is OpenClaw's default, and it has had several names.
  const { mode = "steer" } = objectOr(queue);
  return { ...rest, queue: { ...objectOr(queue), mode: /^(steer|queue$)/.test(String(mode)) ? "steer" : mode } };
}

function storedKeys(profiles: Section, note: Note): Section {
  return mapValues(profiles, (profile, name) => {
    const { provider, keyRef, tokenRef, key = keyRef, token = tokenRef } = objectOr(profile);
    if (key ?? token) return { provider, key, token };
    note(
      ["auth", "profiles", name],
      "an OAuth sign-in stays behind. Use an API key, or the vendor's own program as a runtime.",
    );
    return undefined;
  });
}
