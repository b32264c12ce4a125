import { objectOr } from "../../core/config/tree.js";
import { type Note, noteEach, type Path, type Section, wordsIn } from "./notes.js";

/** Each of Natter's tools, and the other names and groups that cover it in OpenClaw. */
const TOOLS: Record<string, string[]> = {
  read: ["group:fs"],
  write: ["group:fs"],
  edit: ["group:fs"],
  exec: ["bash", "group:runtime"],
  run: ["exec", "bash", "code_execution", "group:runtime"],
  send_file: ["message", "group:messaging", "group:openclaw"],
  web_fetch: ["group:web", "group:openclaw"],
  web_search: ["group:web", "group:openclaw"],
  schedule: ["cron", "automations", "group:automation", "group:openclaw"],
  sessions_spawn: ["group:sessions", "group:openclaw"],
  session_status: ["group:sessions", "group:openclaw"],
  memory_search: ["group:memory", "group:openclaw"],
  memory_get: ["group:memory", "group:openclaw"],
  "llm-task": ["group:plugins"],
};

/** Any other profile but `full` leaves only `session_status`. An answer in OpenClaw can hold a file with no tool. */
const PROFILES: Record<string, string[]> = {
  coding: [
    "group:fs",
    "group:runtime",
    "group:web",
    "group:sessions",
    "group:memory",
    "cron",
    "send_file",
    "bundle-mcp",
  ],
  messaging: ["group:messaging", "group:sessions", "bundle-mcp"],
};

const CHANGE_THINGS = ["exec", "run", "write", "edit"];

/** The tools that the bot has only once they are set up. */
export interface ToolsSetUp {
  /** The names of the MCP servers. */
  servers: readonly string[];
  hasSearch: boolean;
}

export interface ToolContext {
  setUp: ToolsSetUp;
  /** Whether an owner's direct chat was the main session, which a `non-main` sandbox leaves alone. */
  isOwnerInMain: boolean;
  sandbox?: { settings: Section; path: Path };
  hasExecRules?: boolean;
}

/** A limit that Natter cannot keep as it was costs the tools that it limited. */
export function convertTools(written: unknown, context: ToolContext, path: Path, note: Note): Section {
  const { profile, allow, alsoAllow, deny, exec, web, ...rest } = objectOr(written);
  const { fetch, ...otherWeb } = objectOr(web);
  const { enabled: fetches, ...fetching } = objectOr(fetch);
  const { timeoutSec, timeoutSeconds = timeoutSec, ...execRules } = objectOr(exec);
  noteEach(rest, path, note);
  noteEach(otherWeb, [...path, "web"], note);
  noteEach(fetching, [...path, "web", "fetch"], note);
  noteEach(execRules, [...path, "exec"], note);

  const filter = convertToolFilter({ profile, allow, alsoAllow, deny }, context.setUp, path, note);
  const denied = new Set(filter.deny);
  const shut = (tools: string[], reason: string) => {
    for (const tool of tools) denied.add(tool);
    note([...path, "deny"], `now holds ${tools.join(", ")}, as ${reason}.`);
  };

  const { security = "full", mode = "full", host = "gateway" } = execRules;
  const sandbox = sandboxAccess(context, note);
  if (sandbox === "rw") shut(["exec"], "commands ran in a sandbox, which is what the tool run does");
  else if (sandbox) shut(CHANGE_THINGS, "the sandbox could not change the workspace, and Natter's can");
  if (rest.byProvider || rest.toolsBySender) shut(CHANGE_THINGS, "Natter has no tool rules by provider or sender");
  const hosts = sandbox ? ["gateway", "auto", "sandbox"] : ["gateway", "auto"];
  if (security !== "full" || mode !== "full" || !hosts.includes(String(host)) || context.hasExecRules) {
    shut(["exec", "run"], "the rules for shell commands do not carry over");
  }
  if (fetches === false) shut(["web_fetch"], "fetching was off");

  // Natter withholds `run` where `exec` is denied, unless it is named.
  const needsRun = sandbox === "rw" && !filter.allow && !denied.has("run");
  return {
    ...filter,
    ...(needsRun && { alsoAllow: [...(filter.alsoAllow ?? []), "run"] }),
    ...(denied.size > 0 && { deny: [...denied] }),
    ...(timeoutSeconds !== undefined && { exec: { timeoutSeconds } }),
  };
}

/** What the sandbox let an owner's commands do to the workspace. `undefined` if they ran in none. */
function sandboxAccess({ sandbox, isOwnerInMain }: ToolContext, note: Note): string | undefined {
  if (!sandbox) return undefined;
  const { mode = "off", workspaceAccess = "none", ...rest } = sandbox.settings;
  noteEach(rest, sandbox.path, note, "Natter's sandbox is bubblewrap, with its limits under tools.sandbox.");
  if (mode !== "non-main" || !isOwnerInMain) return mode === "off" ? undefined : String(workspaceAccess);
  note([...sandbox.path, "mode"], "outside an owner's chat nobody has a shell now, unless tools.sandbox.for says so.");
  return undefined;
}

/** Names Natter's tools in place of OpenClaw's profiles, groups and wildcards. */
export function convertToolFilter(written: Section, setUp: ToolsSetUp, path: Path, note: Note) {
  const { profile = "full", allow, alsoAllow, deny } = written;
  const named = (list: unknown, key: string) => {
    const tools = wordsIn(list).flatMap((pattern, i) => {
      const matching = toolsMatching(pattern, setUp, key === "deny");
      if (matching.length === 0) note([...path, key, i], `this bot has no tool "${pattern}".`);
      return matching;
    });
    return [...new Set(tools)];
  };

  const patterns = profile === "full" ? undefined : (PROFILES[String(profile)] ?? ["session_status"]);
  const ofProfile = patterns?.flatMap((pattern) => toolsMatching(pattern, setUp, false));
  const isInProfile = (tool: string) => !ofProfile || ofProfile.includes(tool.replace(/__.+/, "__*"));
  const allowed = wordsIn(allow).length > 0 ? named(allow, "allow").filter(isInProfile) : ofProfile;
  const denied = named(deny, "deny");
  return {
    ...(allowed && { allow: allowed }),
    ...(alsoAllow !== undefined && { alsoAllow: named(alsoAllow, "alsoAllow") }),
    ...(denied.length > 0 && { deny: denied }),
  };
}

function toolsMatching(written: string, { servers, hasSearch }: ToolsSetUp, isDenial: boolean): string[] {
  const pattern = new RegExp(
    `^${written
      .trim()
      .replace(/[^\w*]/g, "\\$&")
      .replaceAll("*", ".*")}$`,
    "i",
  );
  const own = Object.keys(TOOLS)
    .filter((tool) => hasSearch || tool !== "web_search")
    .filter((tool) => [tool, ...(TOOLS[tool] ?? [])].some((name) => pattern.test(name)));

  const remote = servers.flatMap((server) => {
    const all = `${server}__*`;
    if ([all, "bundle-mcp", "group:plugins"].some((name) => pattern.test(name))) return all;
    if (!written.includes("*")) return written.startsWith(`${server}__`) ? written : [];
    // Natter cannot match a part of a server's tools, so a denial that may touch any takes them all.
    return isDenial && (written.startsWith("*") || written.startsWith(`${server}__`)) ? all : [];
  });
  return [...own, ...remote];
}
