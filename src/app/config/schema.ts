import { z } from "zod";
import { contextDefaults, contextSettings, skillsSection } from "../../agent/context/config.js";
import { mcpSection } from "../../agent/mcp/config.js";
import { speechCost, toolSettings } from "../../agent/tools/config.js";
import { didYouMean } from "../../base/did-you-mean.js";
import { budgetsSection } from "../../chat/budgets/config.js";
import { heartbeatSettings, schedulesSection } from "../../chat/schedule/config.js";
import {
  choice,
  count,
  credential,
  httpUrl,
  platformId,
  section,
  text,
  thinkingLevel,
  timeZone,
} from "../../core/config/values.js";
import { authSection, fastMode, modelParams, modelSettings, modelsSection } from "../../models/providers/config.js";
import { cliBackends } from "../../models/providers/runtimes/config.js";
import { TEMPLATE_FIELDS, unknownFields } from "../../models/usage/template.js";
import { gatewaySection } from "../../server/config.js";

const usageMode = choice(["off", "tokens", "full"], { on: "tokens" });

const modelChoice = z.union([text, z.strictObject({ primary: text, fallbacks: z.array(text).optional() })]);

const toolNames = z.array(text).optional();
const toolFilter = z.strictObject({ allow: toolNames, alsoAllow: toolNames, deny: toolNames });

/** What `agents.defaults` sets for all, and an entry of `agents.list` for one. */
const agentSettings = {
  model: modelChoice.optional(),
  workspace: text.optional(),
  thinkingDefault: thinkingLevel.optional(),
  verboseDefault: choice(["on", "full", "off"]).optional(),
  reasoningDefault: choice(["on", "off", "stream"]).optional(),
  toolProgressDetail: choice(["explain", "raw"]).optional(),
  timeoutSeconds: z.number().positive().max(86_400).optional(),
  maxSteps: count.optional(),
  heartbeat: heartbeatSettings.optional(),
  ...contextSettings,
};

const agentId = text.regex(/^[\w-]+$/, { error: "may hold only letters, digits, - and _." });

const binding = z.strictObject({
  agentId,
  match: z.strictObject({
    channel: text,
    accountId: text.optional(),
    peer: z
      .strictObject({ kind: choice(["direct", "group"], { dm: "direct", channel: "group" }), id: platformId })
      .optional(),
  }),
});

const usageTemplate = z.string().superRefine((template, context) => {
  for (const name of unknownFields(template)) {
    const hint = didYouMean(name, TEMPLATE_FIELDS) || ` The fields are ${TEMPLATE_FIELDS.join(", ")}.`;
    context.addIssue({ code: "custom", message: `there is no field {${name}}.${hint}` });
  }
});

export const owner = platformId.refine((id) => /^[\w-]+:[^*]+$/.test(id), {
  error: 'must name the channel and the id, as in "telegram:123".',
});

export const redisUrl = text.refine((url) => /^rediss?:\/\//.test(url) && URL.canParse(url), {
  error: "must be a redis:// or rediss:// URL.",
});

const logLevel = choice(["debug", "info", "warn", "error", "silent"]);

/** Everything but `channels`, whose keys each channel declares. */
export const configSchema = z.strictObject({
  $schema: z.string().optional(),

  models: modelsSection,

  auth: authSection,

  agents: section({
    defaults: section({
      ...agentSettings,
      models: z.record(z.string(), modelSettings).default({}),
      cliBackends,
      elevatedDefault: choice(["off", "ask", "full"], { on: "ask" }).optional(),
      userTimezone: timeZone.optional(),
      maxConcurrent: count.default(256),
      subagents: section({ maxSpawnDepth: count.max(5).default(1), maxPerTurn: count.default(8) }),
      imageMaxDimensionPx: count.default(1200),
      bootstrapMaxChars: count.default(20_000),
      bootstrapTotalMaxChars: count.default(60_000),
      ...contextDefaults,
    }),
    list: z
      .array(
        z.strictObject({
          id: agentId,
          default: z.boolean().optional(),
          name: text.optional(),
          ...agentSettings,
          fastModeDefault: fastMode.optional(),
          params: modelParams.optional(),
          tools: toolFilter.optional(),
        }),
      )
      .default([]),
  }),

  bindings: z.array(binding).default([]),

  skills: skillsSection,

  tools: section({
    ...toolFilter.shape,
    ...toolSettings,
    media: section({
      audio: z
        .strictObject({ baseUrl: httpUrl, apiKey: credential.optional(), model: text, cost: speechCost.optional() })
        .optional(),
    }),
  }),

  mcp: mcpSection,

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

  queue: section({
    redisUrl: redisUrl.optional(),
    prefix: agentId.default("natter"),
    allowNoAppendOnly: z.boolean().default(false),
  }),

  gateway: gatewaySection,

  logging: section({ level: logLevel.default("info") }),
});

export type Config = z.output<typeof configSchema>;
