import { z } from "zod";
import { agentSections } from "../agent/config.js";
import { didYouMean } from "../base/did-you-mean.js";
import { budget } from "../core/config/budget.js";
import {
  choice,
  count,
  duration,
  optional,
  plainName,
  platformId,
  section,
  text,
  type ValuesOf,
} from "../core/config/values.js";
import { TEMPLATE_FIELDS, unknownFields } from "../models/usage/template.js";
import { hooksSection } from "./hook-config.js";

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

const schedulesSection = section({
  maxJobs: count.default(10).describe("Jobs per person"),
  minInterval: duration.default("30m").describe("The least time between two runs of a job"),
  owners: section({
    maxJobs: count.default(100).describe("Jobs per owner"),
    minInterval: duration.default("1m").describe("The least time between two runs of an owner's job"),
  }).describe("The limits for owners"),
}).describe("Limits on reminders and recurring jobs");

const onChannel = z.array(owner).default([]);

const pool = z
  .strictObject({
    ...budget.shape,
    people: onChannel.describe("Who spends from it, as `telegram:123`"),
    roles: onChannel.describe("Whoever has one of these roles spends from it, such as `discord:456`"),
    groups: onChannel.describe(
      "All that people spend in these groups or servers comes from it, such as `slack:C012AB3CD`",
    ),
  })
  .refine(({ people, roles, groups }) => people.length + roles.length + groups.length > 0, {
    error: "needs people, roles or groups.",
  });

const turnsAMinute = z.union([count, z.literal(false)], { error: "must be a number of turns, or false for no limit." });

const budgetsSection = section({
  sender: optional(budget, "The budget of each person, owners included"),
  stranger: optional(
    budget,
    "In place of `sender`, for guests on an open channel or in a group that is not trusted",
    "`sender`, or 200,000 tokens a day",
  ),
  people: z
    .record(z.string(), budget)
    .default({})
    .describe("A budget by person, such as `telegram:123`, in place of both"),
  pools: z
    .record(plainName, pool)
    .default({})
    .describe("Budgets that a team shares, by name. They hold beside each person's own"),
  agent: optional(budget, "The budget for all that each agent spends"),
  heartbeat: optional(budget, "The budget of each agent's heartbeat"),
  run: optional(budget, "The budget of each hook's runs, and of those from `bot.run`", "`stranger`"),
}).describe("Spending caps");

export const chatSections = {
  ...agentSections,

  // No scope mixes two people's chats.
  session: section({
    dmScope: choice(["per-channel-peer", "per-account-channel-peer"])
      .default("per-channel-peer")
      .describe("Both values mean a session for each sender on each account"),
  }).describe("What counts as one conversation"),

  commands: section({
    ownerAllowFrom: z.array(owner).default([]).describe("The owners, as `telegram:123`"),
    allowFrom: optional(
      z.record(z.string(), z.array(platformId)),
      "By channel or `*`, all who may use directives and commands",
      "owners and members",
    ),
  }).describe("Who may steer the bot"),

  messages: section({
    locale: text.default("auto").describe("`en`, `ar`, `fa`, or `auto` for the language of the sender's app"),
    responseUsage: optional(
      z.union([usageMode, z.record(z.string(), usageMode)]),
      "The default for `/usage`, or a map of them by channel and `default`",
      "`off`",
    ),
    usageTemplate: optional(usageTemplate, "Replaces the `full` footer"),
    queue: section({
      mode: choice(["followup", "collect", "steer", "interrupt"])
        .default("followup")
        .describe("The default for `/queue`"),
    }).describe("Messages that arrive during a turn"),
  }).describe("What the bot itself says"),

  schedules: schedulesSection,

  rateLimit: section({
    guests: turnsAMinute.default(10).describe("For each guest. `false` is no limit"),
    members: turnsAMinute.default(false).describe("For each member"),
    owners: turnsAMinute.default(false).describe("For each owner"),
  }).describe("How many turns one sender may start in a minute"),

  budgets: budgetsSection,

  retention: section({
    days: optional(count.max(36_500), "How many days transcripts and files are kept", "for ever"),
  }).describe("How long what people say is kept"),

  hooks: hooksSection,
};

/** The configuration that this layer and those beneath it read. */
export type ChatConfig = ValuesOf<typeof chatSections>;
