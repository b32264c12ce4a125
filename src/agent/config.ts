import { z } from "zod";
import { toolFilter } from "../core/config/tool-filter.js";
import {
  choice,
  count,
  optional,
  plainName,
  platformId,
  seconds,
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
import { toolsSection } from "./tools/config.js";

const modelChoice = z.union([
  text,
  z.strictObject({
    primary: text.describe("The model that is tried first"),
    fallbacks: optional(z.array(text), "The models that are tried when it fails, in order"),
  }),
]);

/** What `agents.defaults` sets for all, and an entry of `agents.list` for one. */
const agentSettings = {
  model: optional(modelChoice, "A `provider/model` or an alias, alone or with fallbacks", "the first configured"),
  workspace: optional(text, "The owner's folder", "`workspace` in the state directory"),
  knowledge: optional(z.array(text), "Folders of documents that every conversation can search and read", "none"),
  thinkingDefault: optional(thinkingLevel, "The default for `/think`", "the model's"),
  verboseDefault: optional(choice(["on", "full", "off"]), "The default for `/verbose`", "`off`"),
  reasoningDefault: optional(choice(["on", "off", "stream"]), "The default for `/reasoning`", "`off`"),
  toolProgressDetail: optional(
    choice(["explain", "raw"]),
    "`raw` adds the real arguments to tool bubbles, and to the tool line of an owner's draft",
    "`explain`",
  ),
  timeoutSeconds: optional(seconds, "The most time for one turn", "600"),
  maxSteps: optional(count, "The most model calls in one turn", "30"),
  heartbeat: optional(heartbeatSettings, "The periodic check"),
  ...contextSettings,
};

const binding = z.strictObject({
  agentId: plainName.describe("The agent that answers"),
  match: z
    .strictObject({
      channel: text.describe("The channel, such as `telegram`"),
      accountId: optional(text, "One of its accounts", "all"),
      peer: optional(
        z.strictObject({
          kind: choice(["direct", "group"], { dm: "direct", channel: "group" }).describe(
            "Whether that is a person or a group",
          ),
          id: platformId.describe("Its id on the platform"),
        }),
        "One chat",
      ),
      topic: optional(platformId, "One topic or thread of the `peer`"),
      server: optional(platformId, "A server or a workspace, for all its groups"),
      roles: optional(z.array(platformId).min(1), "Senders with one of these roles, in groups that are listed by id"),
    })
    .refine(({ topic, peer }) => topic === undefined || peer, {
      error: "needs the peer that it is in.",
      path: ["topic"],
    })
    .describe("What it answers"),
});

export const agentSections = {
  ...modelsSections,
  agents: section({
    defaults: section({
      ...agentSettings,
      ...modelDefaults,
      elevatedDefault: optional(choice(["off", "ask", "full"], { on: "ask" }), "The default for `/elevated`", "`ask`"),
      userTimezone: optional(timeZone, "For the time in prompts, schedules and budget days", "the host's"),
      maxConcurrent: count.default(256).describe("Turns running at once in one process. One sender gets half at most"),
      subagents: section({
        maxSpawnDepth: count.max(5).default(1).describe("At 2, a sub-agent may start its own. At most 5"),
        maxPerTurn: count.default(8).describe("How many one turn may start, at every depth together"),
      }).describe("Limits on sub-agents"),
      imageMaxDimensionPx: count.default(1200).describe("The long side of an image, as the model gets it"),
      bootstrapMaxChars: count.default(20_000).describe("How much of each workspace file enters the prompt"),
      bootstrapTotalMaxChars: count.default(60_000).describe("How much of all of them does"),
      ...memoryDefaults,
      ...contextDefaults,
    }).describe("What holds for every agent"),
    list: z
      .array(
        z.strictObject({
          id: plainName.describe("Its name in bindings and on the command line"),
          default: optional(z.boolean(), "Whether it gets what no binding matches", "the first does"),
          name: optional(text, "What it calls itself", "`Natter`"),
          ...agentSettings,
          fastModeDefault: optional(fastMode, "The default for `/fast`"),
          params: optional(modelParams, "Takes the keys of a model's `params`, for this agent"),
          tools: optional(toolFilter, "Takes `allow`, `alsoAllow` and `deny`, which hold beside those of `tools`"),
        }),
      )
      .default([])
      .meta({
        description: "The agents. Each can also override the keys of `agents.defaults` from `model` to `skillsLimits`",
        defaultsTo: "one, named `main`",
      }),
  }).describe("The assistants that answer"),

  bindings: z.array(binding).default([]).describe("Which agent answers where. The most specific match wins"),

  skills: skillsSection,
  tools: toolsSection,
  mcp: mcpSection,
};

/** The configuration that this layer and those beneath it read. */
export type AgentConfig = ValuesOf<typeof agentSections>;
