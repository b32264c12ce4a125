import { objectOr, valueAt } from "../../core/config/tree.js";
import { type Note, noteEach, type Path, type Section, wordsIn } from "./notes.js";

/** Each of Natter's tools, and the other names and groups that cover it in OpenClaw. */
const TOOLS: Record<string, string[]> = {
  read: ["group:fs"],
  write: ["group:fs"],
  edit: ["group:fs"],
  exec: ["bash", "group:runtime"],
  web_fetch: ["group:web", "group:openclaw"],
  schedule: ["cron", "group:automation", "group:openclaw"],
  sessions_spawn: ["group:sessions", "group:openclaw"],
  session_status: ["group:sessions", "group:openclaw"],
  memory_search: ["group:memory", "group:openclaw"],
  memory_get: ["group:memory", "group:openclaw"],
  "llm-task": ["group:plugins"],
};

/** Any other profile but `full` leaves only `session_status`. */
const PROFILES: Record<string, string[]> = { coding: ["group:fs", "group:runtime", "group:sessions", "group:memory"] };

const CHANGE_THINGS = ["exec", "write", "edit"];

export interface ToolContext {
  /** The names of the MCP servers. */
  servers: readonly string[];
  sandbox: unknown;
  hasExecRules?: boolean;
}

/** A limit that Natter cannot keep as it was costs the tools that it limited. */
export function convertTools(written: unknown, context: ToolContext, path: Path, note: Note): Section {
  const { profile = "full", allow, alsoAllow, deny, exec, ...rest } = objectOr(written);
  const { timeoutSec, ...execRules } = objectOr(exec);
  noteEach(rest, path, note);
  noteEach(execRules, [...path, "exec"], note);

  const named = (list: unknown, key: string) =>
    wordsIn(list).flatMap((pattern, i) => {
      const tools = toolsMatching(pattern, context.servers, key === "deny");
      if (tools.length === 0) note([...path, key, i], `Natter has no tool "${pattern}".`);
      return tools;
    });
  const denied = new Set(named(deny, "deny"));
  const shut = (tools: string[], reason: string) => {
    for (const tool of tools) denied.add(tool);
    note([...path, "deny"], `now holds ${tools.join(", ")}, as ${reason}.`);
  };

  const { security = "full", mode = "full", host = "gateway" } = execRules;
  if ((valueAt(context.sandbox, ["mode"]) ?? "off") !== "off") shut(CHANGE_THINGS, "Natter has no sandbox");
  if (rest.byProvider || rest.toolsBySender) shut(CHANGE_THINGS, "Natter has no tool rules by provider or sender");
  if (security !== "full" || mode !== "full" || !["gateway", "auto"].includes(String(host)) || context.hasExecRules) {
    shut(["exec"], "the rules for shell commands do not carry over");
  }
  if (valueAt(rest, ["web", "fetch", "enabled"]) === false) shut(["web_fetch"], "fetching was off");

  const ofProfile = profile === "full" ? undefined : named(PROFILES[String(profile)] ?? ["session_status"], "profile");
  const listed = wordsIn(allow).length > 0 ? named(allow, "allow") : undefined;
  const allowed = listed?.filter((tool) => ofProfile?.includes(tool) ?? true) ?? ofProfile;
  return {
    ...(allowed && { allow: [...new Set(allowed)] }),
    ...(alsoAllow !== undefined && { alsoAllow: named(alsoAllow, "alsoAllow") }),
    ...(denied.size > 0 && { deny: [...denied] }),
    ...(timeoutSec !== undefined && { exec: { timeoutSeconds: timeoutSec } }),
  };
}

function toolsMatching(written: string, servers: readonly string[], isDenial: boolean): string[] {
  const pattern = new RegExp(
    `^${written
      .trim()
      .replace(/[^\w*]/g, "\\$&")
      .replaceAll("*", ".*")}$`,
    "i",
  );
  const own = Object.keys(TOOLS).filter((tool) => [tool, ...(TOOLS[tool] ?? [])].some((name) => pattern.test(name)));

  const remote = servers.flatMap((server) => {
    const all = `${server}__*`;
    if ([all, "bundle-mcp", "group:plugins"].some((name) => pattern.test(name))) return all;
    if (!written.includes("*")) return written.startsWith(`${server}__`) ? written : [];
    // Natter cannot match a part of a server's tools, so a denial that may touch any takes them all.
    return isDenial && (written.startsWith("*") || written.startsWith(`${server}__`)) ? all : [];
  });
  return [...own, ...remote];
}
