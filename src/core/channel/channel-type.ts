import type { z } from "zod";
import type { Channel } from "./channel.js";

/**
 * A channel's definition: all that the configuration file and the command line know of a platform. Every `natter` command
 * that reads the configuration loads it, so it must leave the platform's SDK unloaded until a channel is used.
 */
export interface ChannelType<Options extends object = object> {
  /** Its section is `channels.<id>`. */
  id: string;
  /** The platform as people write it, such as `Telegram`. */
  name?: string;
  /** `channelSettings`, extended with the channel's own keys. */
  schema: z.ZodObject & z.ZodType<Options>;
  /** For each key, the environment variable that supplies it to the default account. `natter init` asks for them in order. */
  env: Record<string, string>;
  /** Whether `env` alone leaves the channel off, for variables that may be set for some other program. */
  needsSection?: boolean;
  /** What `natter init` says is left to do on the platform. */
  afterInit?: string;
  /** For each key of `env`, where to get its value, such as `from @BotFather`. */
  hints?: Record<string, string>;
  /** Keys besides those in `env` that a named account does not get from the section above it. */
  notInherited?: readonly string[];
  /** For `natter import openclaw`. Without it, the platform's section is not carried over. */
  openClaw?: OpenClawMapping;
  /** In place of `openClaw`: the key of OpenClaw's section for this platform, and why the section is of no use here. */
  unlikeOpenClaw?: { key: string; reason: string };
  create(options: Options & { accountId: string }): Channel;
}

/** How OpenClaw's section for a platform differs from Natter's. */
export interface OpenClawMapping {
  /** The key that lists its groups. */
  groupsKey: string;
  /** What a group's id looks like, as OpenClaw may also list a group by its name. */
  groupId: RegExp;
  /** Whether `allowFrom` also limits who may speak in a listed group. */
  allowFromLimitsGroups?: boolean;
  /** Why `"*"` among the groups cannot be carried over, if it cannot. */
  wildcardRefusal?: string;
  /** What may stand before a person's id besides the channel's own id, such as `tg`. */
  aliases?: readonly string[];
  /** Keys that Natter has too but must not take over, each with the reason. */
  leftOut?: Record<string, string>;
}

/** What the rest of a configuration is checked against. An account whose token is missing still has a name. */
export type ChannelOutline = Pick<Channel, "id" | "accountId" | "secrets" | "webhookUrl" | "settings" | "idShapes">;
