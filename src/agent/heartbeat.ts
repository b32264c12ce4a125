import { z } from "zod";
import { readDuration } from "../base/duration.js";
import { readCron } from "../base/timing.js";
import type { ConfigFault } from "../core/config/faults.js";
import { duration, optional, platformId, readableBy, text, timeZone } from "../core/config/values.js";
import type { Models } from "../models/providers/models.js";

/** The targets that are not the id of a channel. */
export const OWNER_TARGETS = ["owner", "last", "none"];

const timeOfDay = text.regex(/^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, { error: 'must be a time of day, such as "08:30".' });

const activeHours = z
  .strictObject({
    start: timeOfDay.describe("A time of day, such as `08:00`"),
    end: timeOfDay.describe("The first time of day that is outside"),
    timezone: optional(timeZone, "The zone of those times", "`userTimezone`"),
  })
  .refine(({ start, end }) => start !== end && !(start === "24:00" && end === "00:00"), {
    error: "starts as it ends, so it holds no time. Leave it out to beat at all hours.",
  });

/** No key has a default here, so that an agent's block inherits what it leaves out. */
export const heartbeatSettings = z
  .strictObject({
    every: optional(duration, "The interval, such as `1h30m`. A bare number is minutes, and `0m` is off", "`30m`"),
    cron: optional(text.superRefine(readableBy((cron) => readCron(cron, "UTC"))), "Cron text, in place of `every`"),
    prompt: optional(text, "Replaces the instruction to follow `HEARTBEAT.md`"),
    target: optional(text, "Who gets alerts: `owner`, `last`, `none` or a channel", "`owner`"),
    to: optional(platformId, "With a channel as the target, the id of a person or a group"),
    thread: optional(platformId, "A topic or a thread of that chat"),
    accountId: optional(text, "The account that sends"),
    includeReasoning: optional(z.boolean(), "Also sends the Thinking message", "`false`"),
    activeHours: optional(activeHours, "When it beats. The span may cross midnight", "always"),
    ackMaxChars: optional(z.int().nonnegative(), "How much text beside `HEARTBEAT_OK` still counts as silence", "300"),
    model: optional(text, "The model for beats", "the session's"),
    isolatedSession: optional(z.boolean(), "Shows the model no history", "`false`"),
    lightContext: optional(
      z.boolean(),
      "Shows the model no workspace file but `HEARTBEAT.md`",
      "`false` in an owner's chat",
    ),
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
