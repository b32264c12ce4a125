import { z } from "zod";
import { type Budget, budget } from "../config/budget.js";
import { checked } from "../config/check.js";
import { choice, platformId } from "../config/values.js";
import type { Channel } from "./channel.js";

const group = z.strictObject({
  requireMention: z.boolean().optional(),
  trusted: z.boolean().optional(),
  budget: budget.optional(),
});

/** The keys that every channel has. None has a default here, so that an account can inherit what it leaves out. */
export const channelSettings = z.strictObject({
  dmPolicy: choice(["pairing", "allowlist", "open", "disabled"]).optional(),
  allowFrom: z.array(platformId).optional(),
  groupPolicy: choice(["allowlist", "open", "disabled"]).optional(),
  groups: z
    .record(
      z.string(),
      z.preprocess((value) => value ?? {}, group),
    )
    .optional(),
  streaming: z.strictObject({ mode: choice(["partial", "off"]).optional() }).optional(),
  pacing: z.boolean().optional(),
  linkPreview: z.boolean().optional(),
});

/** An `allowFrom` for a platform whose ids have a known shape, so that a name written there is caught. */
export function allowFromMatching(shape: RegExp) {
  const error = "is not an id on this platform. /whoami tells a person theirs.";
  return z.array(platformId.pipe(z.string().refine((id) => id === "*" || shape.test(id), { error }))).optional();
}

export interface ChannelSettings {
  /** What a stranger's direct message gets: a pairing code (the default), or nothing, or an answer. */
  dmPolicy?: "pairing" | "allowlist" | "open" | "disabled";
  /** Ids of people who may chat and use directives. `"*"` is everyone. */
  allowFrom?: (string | number)[];
  /** `allowlist`, the default, admits only the groups in `groups`. */
  groupPolicy?: "allowlist" | "open" | "disabled";
  /**
   * By group id, or `"*"` for all. A `trusted` group reaches the owner's workspace. `budget` caps each of a group's guests
   * in place of the strangers' budget, and `{}` lifts that.
   */
  groups?: Record<string, { requireMention?: boolean; trusted?: boolean; budget?: Budget }>;
  streaming?: { mode?: "partial" | "off" };
  /** `false` sends as fast as possible, for a self-hosted API or a benchmark. */
  pacing?: boolean;
  /** Whether the platform may unfurl links in the bot's messages. */
  linkPreview?: boolean;
}

/** What lets the configuration file make a channel: its keys under `channels.<id>`, and their usual variables. */
export interface ChannelType<Options extends object = object> {
  id: string;
  /** `channelSettings`, extended with the channel's own keys. */
  schema: z.ZodObject & z.ZodType<Options>;
  /** For each key, the environment variable that supplies it to the default account. */
  env: Record<string, string>;
  /** Keys besides those in `env` that a named account does not get from the section above it. */
  notInherited?: readonly string[];
  create(options: Options & { accountId: string }): Channel;
}

/** Checks a channel's options as the configuration file's would be, and throws a message that names each fault. */
export function checkChannelOptions<Options>(id: string, schema: z.ZodType<Options>, options: unknown): Options {
  return checked(schema, options, ["channels", id]);
}
