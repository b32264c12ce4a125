import type { ToolFilter } from "../../core/config/tool-filter.js";
import type { Registry } from "../../core/plugin/registry.js";
import type { Space } from "../../core/tool/context.js";
import type { Tool } from "../../core/tool/tool.js";
import type { McpSettings } from "../mcp/config.js";
import { everyToolOf, serverOf } from "../mcp/names.js";
import { type Audience, isRunTool } from "./run/index.js";

interface Where {
  space: Space;
  isElevated?: boolean;
  extraTools?: readonly string[];
  audience?: Audience;
}

/** The tools of one conversation, in an order that does not depend on which server answered first. */
export function offeredTools(
  { config, registry }: { config: { tools: ToolFilter; mcp: McpSettings }; registry: Registry },
  agent: { tools: ToolFilter | undefined; placeTools?: readonly ToolFilter[] },
  { space, isElevated, extraTools, audience }: Where,
): Tool[] {
  const remote = Object.keys(config.mcp.servers).flatMap((server) => registry.remoteTools.get(server) ?? []);
  const filters = [config.tools, agent.tools ?? [], agent.placeTools ?? []].flat();

  const refusesShell =
    filters.some(({ deny }) => deny?.includes("exec")) &&
    !filters.some(({ allow, alsoAllow }) => allow?.includes("run") || alsoAllow?.includes("run"));

  const allowed = [...registry.tools, ...remote].filter(({ name, ownerOnly, elevated, optional }) => {
    const server = serverOf(name);
    const isIn = (list: readonly string[] = []) =>
      list.includes(name) || (server !== undefined && list.includes(everyToolOf(server)));

    // Naming a tool gets past all but a `deny`, and the rule for those that are elevated.
    if (isIn(extraTools) && !elevated) return !filters.some(({ deny }) => isIn(deny));
    return (
      (space.isWorkspace || !ownerOnly) &&
      (isElevated || !elevated) &&
      (!optional || filters.some(({ allow, alsoAllow }) => isIn(allow) || isIn(alsoAllow))) &&
      filters.every(({ allow, alsoAllow, deny }) => (!allow || isIn(allow) || isIn(alsoAllow)) && !isIn(deny))
    );
  });
  return allowed.flatMap((tool) =>
    isRunTool(tool) ? ((audience && tool.offeredTo({ audience, space, refusesShell })) ?? []) : tool,
  );
}
