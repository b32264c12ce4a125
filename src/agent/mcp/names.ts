import { createHash } from "node:crypto";
import type { ConfigFault } from "../../core/config/faults.js";

const SEPARATOR = "__";
const MAX_LENGTH = 64;
const HASH_LENGTH = 8;

/** A server's name cannot hold the separator or end in half of it, so two servers' tools never share a name. */
export const SERVER_NAME = /^(?=.{1,24}$)[a-z](?:[_-]?[a-z\d])*$/i;

/** A name that every provider takes. One that had to change ends in a hash, which keeps it unique. */
export function toolName(server: string, tool: string): string {
  const whole = server + SEPARATOR + tool;
  const fitted = whole.replace(/[^\w-]/g, "_");
  if (fitted === whole && whole.length <= MAX_LENGTH) return whole;

  const hash = createHash("sha256").update(tool).digest("hex").slice(0, HASH_LENGTH);
  return `${fitted.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash}`;
}

export function serverOf(name: string): string | undefined {
  return name.includes(SEPARATOR) ? name.slice(0, name.indexOf(SEPARATOR)) : undefined;
}

/** How `tools.allow` and `tools.deny` name all of a server's tools. */
export const everyToolOf = (server: string) => `${server}${SEPARATOR}*`;

interface Section {
  servers: Record<string, unknown>;
}

/** Whether a configured server could have a tool of this name. Which it does have is not known until it answers. */
export function isOfServer(name: string, { servers }: Section): boolean {
  const server = serverOf(name) ?? "";
  return Object.hasOwn(servers, server) && (name === everyToolOf(server) || /^[\w-]+$/.test(name));
}

export function nameFaults(mcp: Section, ownTools: readonly { name: string }[]): ConfigFault[] {
  return ownTools
    .filter(({ name }) => isOfServer(name, mcp))
    .map(({ name }) => ({
      path: ["mcp", "servers", serverOf(name) ?? ""],
      message: `its tools could be mistaken for the tool "${name}". Give the server another name.`,
    }));
}
