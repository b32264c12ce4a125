import { z } from "zod";
import { readDuration } from "../base/duration.js";
import { readCron } from "../base/timing.js";
import type { ConfigFault } from "../core/config/faults.js";
import { duration, platformId, readableBy, text, timeZone } from "../core/config/values.js";
import type { Models } from "../models/providers/models.js";

/** The targets that are not the id of a channel. */
export const OWNER_TARGETS = ["owner", "last", "none"];

const timeOfDay = text.regex(/^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, { error: 'must be a time of day, such as "08:30".' });

const activeHours = z
  .strictObject({ start: timeOfDay, end: timeOfDay, timezone: timeZone.optional() })
  .refine(({ start, end }) => start !== end && !(start === "24:00" && end === "00:00"), {
    error: "starts as it ends, so it holds no time. Leave it out to beat at all hours.",
  });

/** No key has a default here, so that an agent's block inherits what it leaves out. */
export const heartbeatSettings = z
  .strictObject({
    every: duration.optional(),
    cron: text.superRefine(readableBy((cron) => readCron(cron, "UTC"))).optional(),
    prompt: text.optional(),
    target: text.optional(),
    to: platformId.optional(),
    accountId: text.optional(),
    includeReasoning: z.boolean().optional(),
    activeHours: activeHours.optional(),
    ackMaxChars: z.int().nonnegative().optional(),
    model: text.optional(),
    isolatedSession: z.boolean().optional(),
    lightContext: z.boolean().optional(),
  })
  .refine(({ every, cron }) => every === undefined || cron === undefined, { error: "has every and cron. Keep one." });

export type HeartbeatSettings = z.output<typeof heartbeatSettings>;

/** `agents.defaults`, or an entry of `agents.list`. */
interface Entry {
  heartbeat?: HeartbeatSettings | undefined;
}

/** An agent's own block, merged over the default one. */
export interface Heartbeat extends HeartbeatSettings {
  target: string;
  /** Where a key was written, for a message about it. */
  pathOf(key: keyof HeartbeatSettings): ConfigFault["path"];
}

/** If any agent has a block of its own, only those agents beat. Otherwise the default agent does. */
export function heartbeatOf(
  entry: Entry,
  { defaults, list }: { defaults: Entry; list: readonly Entry[] },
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
