import { z } from "zod";
import {
  choice,
  count,
  plainName,
  platformId,
  section,
  text,
  thinkingLevel,
  timeZone,
  type ValuesOf,
} from "../core/config/values.js";
import { fastMode, modelDefaults, modelParams, modelsSections } from "../models/config.js";
import { contextDefaults, contextSettings, skillsSection } from "./context/config.js";
import { heartbeatSettings } from "./heartbeat.js";
import { mcpSection } from "./mcp/config.js";
import { memoryDefaults } from "./memory/config.js";
import { toolFilter, toolsSection } from "./tools/config.js";

const modelChoice = z.union([text, z.strictObject({ primary: text, fallbacks: z.array(text).optional() })]);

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

const binding = z.strictObject({
  agentId: plainName,
  match: z.strictObject({
    channel: text,
    accountId: text.optional(),
    peer: z
      .strictObject({ kind: choice(["direct", "group"], { dm: "direct", channel: "group" }), id: platformId })
      .optional(),
  }),
});

export const agentSections = {
  ...modelsSections,
  agents: section({
    defaults: section({
      ...agentSettings,
      ...modelDefaults,
      elevatedDefault: choice(["off", "ask", "full"], { on: "ask" }).optional(),
      userTimezone: timeZone.optional(),
      maxConcurrent: count.default(256),
      subagents: section({ maxSpawnDepth: count.max(5).default(1), maxPerTurn: count.default(8) }),
      imageMaxDimensionPx: count.default(1200),
      bootstrapMaxChars: count.default(20_000),
      bootstrapTotalMaxChars: count.default(60_000),
      ...memoryDefaults,
      ...contextDefaults,
    }),
    list: z
      .array(
        z.strictObject({
          id: plainName,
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
  tools: toolsSection,
  mcp: mcpSection,
};

/** The configuration that this layer and those beneath it read. */
export type AgentConfig = ValuesOf<typeof agentSections>;
