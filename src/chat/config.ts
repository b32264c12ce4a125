import { z } from "zod";
import { agentSections } from "../agent/config.js";
import { didYouMean } from "../base/did-you-mean.js";
import { budget } from "../core/config/budget.js";
import { choice, count, duration, platformId, section, text, type ValuesOf } from "../core/config/values.js";
import { TEMPLATE_FIELDS, unknownFields } from "../models/usage/template.js";

const usageMode = choice(["off", "tokens", "full"], { on: "tokens" });

const usageTemplate = z.string().superRefine((template, context) => {
  for (const name of unknownFields(template)) {
    const hint = didYouMean(name, TEMPLATE_FIELDS) || ` The fields are ${TEMPLATE_FIELDS.join(", ")}.`;
    context.addIssue({ code: "custom", message: `there is no field {${name}}.${hint}` });
  }
});

export const owner = platformId.refine((id) => /^[\w-]+:[^*]+$/.test(id), {
  error: 'must name the channel and the id, as in "telegram:123".',
});

const jobLimits = (maxJobs: number, minInterval: string) => ({
  maxJobs: count.default(maxJobs),
  minInterval: duration.default(minInterval),
});

const schedulesSection = section({ ...jobLimits(10, "30m"), owners: section(jobLimits(100, "1m")) });

const budgetsSection = section({
  sender: budget.optional(),
  stranger: budget.optional(),
  people: z.record(z.string(), budget).default({}),
  agent: budget.optional(),
  heartbeat: budget.optional(),
});

export const chatSections = {
  ...agentSections,

  // Both names mean one session per sender on each channel account. No scope mixes two people's chats.
  session: section({ dmScope: choice(["per-channel-peer", "per-account-channel-peer"]).default("per-channel-peer") }),

  commands: section({
    ownerAllowFrom: z.array(owner).default([]),
    allowFrom: z.record(z.string(), z.array(platformId)).optional(),
  }),

  messages: section({
    locale: text.default("auto"),
    responseUsage: z.union([usageMode, z.record(z.string(), usageMode)]).optional(),
    usageTemplate: usageTemplate.optional(),
    queue: section({ mode: choice(["followup", "collect", "interrupt"]).default("followup") }),
  }),

  schedules: schedulesSection,

  budgets: budgetsSection,
};

/** The configuration that this layer and those beneath it read. */
export type ChatConfig = ValuesOf<typeof chatSections>;
