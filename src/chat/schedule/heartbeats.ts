import type { Config } from "../../app/config/schema.js";
import { readDuration } from "../../base/duration.js";
import type { ConfigFault } from "../../core/config/faults.js";
import type { Models } from "../../models/providers/models.js";
import { type HeartbeatSettings, OWNER_TARGETS } from "./config.js";

type Entry = Config["agents"]["list"][number];

/** An agent's own block, merged over the default one. */
export interface Heartbeat extends HeartbeatSettings {
  target: string;
  /** Where a key was written, for a message about it. */
  pathOf(key: keyof HeartbeatSettings): ConfigFault["path"];
}

/** If any agent has a block of its own, only those agents beat. Otherwise the default agent does. */
export function heartbeatOf(
  entry: Entry,
  { defaults, list }: Config["agents"],
  { isDefault, models }: { isDefault: boolean; models: Models },
): Heartbeat | undefined {
  const own = entry.heartbeat;
  if (list.some(({ heartbeat }) => heartbeat) ? !own : !isDefault) return undefined;

  const merged = {
    ...defaults.heartbeat,
    // Each of these groups is one choice, so an agent that makes it inherits no part of it.
    ...((own?.every ?? own?.cron) !== undefined && { every: undefined, cron: undefined }),
    ...(own?.target !== undefined &&
      own.target !== defaults.heartbeat?.target && { to: undefined, accountId: undefined }),
    ...own,
  };
  if (merged.every !== undefined && readDuration(merged.every) === 0) return undefined;

  const pathOf: Heartbeat["pathOf"] = (key) =>
    own?.[key] === undefined
      ? ["agents", "defaults", "heartbeat", key]
      : ["agents", "list", list.indexOf(entry), "heartbeat", key];
  const model = merged.model && models.require(merged.model, pathOf("model"))?.ref;
  return { ...merged, model, target: merged.target?.toLowerCase() ?? "owner", pathOf };
}

export const aimsAtChannel = ({ target }: Heartbeat) => !OWNER_TARGETS.includes(target);
