import { z } from "zod";
import { type Budget, budget } from "../config/budget.js";
import { checked } from "../config/check.js";
import { type ToolFilter, toolFilter } from "../config/tool-filter.js";
import { choice, optional, platformId, text } from "../config/values.js";

const ALLOW_FROM = "The ids of people who may chat and use directives. `*` is everyone";

export const DEFAULT_HISTORY_LIMIT = 30;
export const MAX_HISTORY_LIMIT = 200;

/** In a group's lists of people, this starts the id of a role. */
export const ROLE_PREFIX = "role:";

const historyLimit = z.number().int().min(0).max(MAX_HISTORY_LIMIT);
const people = z.array(platformId);

/** A YAML heading with nothing under it reads as null. */
const byId = <Entry extends z.ZodType>(entry: Entry) =>
  z.record(
    z.string(),
    z.preprocess((value) => value ?? {}, entry),
  );

const place = z.strictObject({
  enabled: optional(z.boolean(), "`false` closes it, even if its server or group is open", "`true`"),
  requireMention: optional(z.boolean(), "`false` answers every message", "`true`"),
  prompt: optional(text, "Instructions for this place, which are added to the system prompt"),
  model: optional(text, "The default for `/model` there", "the agent's"),
  tools: optional(toolFilter, "Takes `allow`, `alsoAllow` and `deny`, which hold beside those of `tools`"),
  historyLimit: optional(historyLimit, "How many unaddressed messages are kept there", "the channel's"),
});

const group = z.strictObject({
  ...place.shape,
  requireMentionInThreads: optional(
    z.boolean(),
    "`true` needs a mention even in a thread that the bot has joined",
    "`false`",
  ),
  allowFrom: optional(
    people,
    "Who may chat there besides owners, members and moderators: ids, or roles as `role:<id>`",
    "everyone",
  ),
  members: optional(people, "Who is a member there: ids, roles, or `*` for all its people"),
  moderators: optional(people, "Who may ban there: ids or roles. They are members there too"),
  topics: optional(
    byId(place),
    "Its topics and threads, by id. Each takes a group's keys from `enabled` to `historyLimit`",
  ),
  trusted: optional(z.boolean(), "Lets the group reach the owner's workspace", "`false`"),
  budget: optional(budget, "The budget of each guest there. `{}` lifts the strangers' budget", "`budgets.stranger`"),
});

/** The keys that every channel has. None has a default here, so that an account can inherit what it leaves out. */
export const channelSettings = z.strictObject({
  dmPolicy: optional(
    choice(["pairing", "allowlist", "open", "disabled"]),
    "What a stranger's direct message gets",
    "`pairing`",
  ),
  allowFrom: optional(z.array(platformId), ALLOW_FROM),
  groupPolicy: optional(choice(["allowlist", "open", "disabled"]), "Which groups are open", "`allowlist`"),
  groups: optional(byId(group), "The open groups, by id or `*`"),
  historyLimit: optional(
    historyLimit,
    "How many of a group's unaddressed messages are kept for the next question. `0` keeps none",
    `\`${DEFAULT_HISTORY_LIMIT}\``,
  ),
  streaming: optional(
    z.strictObject({
      mode: optional(choice(["partial", "off"]), "`off` shows none", "`partial`"),
    }),
    "The live preview",
  ),
  pacing: optional(
    z.boolean(),
    "Keeps to the platform's send rates. `false` is for a self-hosted API or a benchmark",
    "`true`",
  ),
  linkPreview: optional(z.boolean(), "Lets the platform unfurl links", "`false`"),
});

/** An `allowFrom` for a platform whose ids have a known shape, so that a name written there is caught. */
export function allowFromMatching(shape: RegExp) {
  const error = "is not an id on this platform. /whoami tells a person theirs.";
  return optional(
    z.array(platformId.pipe(z.string().refine((id) => id === "*" || shape.test(id), { error }))),
    ALLOW_FROM,
  );
}

/** What a group and each of its topics can have of their own. */
export interface PlaceSettings {
  /** `false` closes it, even if its server or group is open. */
  enabled?: boolean;
  requireMention?: boolean;
  /** Added to the system prompt. */
  prompt?: string;
  /** The default for `/model` there. */
  model?: string;
  tools?: ToolFilter;
  historyLimit?: number;
}

/** Its lists take people's ids, and roles as `role:<id>`. */
export interface GroupSettings extends PlaceSettings {
  trusted?: boolean;
  budget?: Budget;
  requireMentionInThreads?: boolean;
  /** Who may chat there besides owners, members and moderators. Left out, everyone may. */
  allowFrom?: (string | number)[];
  /** `"*"` is all its people. */
  members?: (string | number)[];
  moderators?: (string | number)[];
  /** By the id of a topic or a thread. */
  topics?: Record<string, PlaceSettings>;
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
  groups?: Record<string, GroupSettings>;
  /** How many of a group's unaddressed messages are kept for the next question: 30 by default, and 0 for none. */
  historyLimit?: number;
  streaming?: { mode?: "partial" | "off" };
  /** `false` sends as fast as possible, for a self-hosted API or a benchmark. */
  pacing?: boolean;
  /** Whether the platform may unfurl links in the bot's messages. */
  linkPreview?: boolean;
}

/** Checks a channel's options as the configuration file's would be, and throws a message that names each fault. */
export function checkChannelOptions<Options>(id: string, schema: z.ZodType<Options>, options: unknown): Options {
  return checked(schema, options, ["channels", id]);
}
