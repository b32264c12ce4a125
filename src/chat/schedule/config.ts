import { z } from "zod";
import { readDuration } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { count, platformId, section, text, timeZone } from "../../core/config/values.js";
import { readCron } from "./timing.js";

/** The targets that are not the id of a channel. */
export const OWNER_TARGETS = ["owner", "last", "none"];

/** Accepts what the reader accepts, and otherwise gives the reader's own reason. */
function readableBy<Value>(read: (value: Value) => unknown) {
  return (value: Value, context: z.RefinementCtx) => {
    try {
      read(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
    }
  };
}

export const duration = z
  .union([z.string(), z.number()], { error: "must be a length of time, such as 30m." })
  .superRefine(readableBy(readDuration));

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

const jobLimits = (maxJobs: number, minInterval: string) => ({
  maxJobs: count.default(maxJobs),
  minInterval: duration.default(minInterval),
});

export const schedulesSection = section({ ...jobLimits(10, "30m"), owners: section(jobLimits(100, "1m")) });
