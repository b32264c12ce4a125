import { help, models, start, whoami } from "./about.js";
import { approve, deny } from "./approval.js";
import type { Command } from "./command.js";
import { context } from "./context.js";
import { retry, undo } from "./corrections.js";
import { usageCost } from "./cost.js";
import { forget } from "./forget.js";
import { ban, pause, resume, unban } from "./moderation.js";
import { compact, newConversation, stop } from "./session.js";
import { status } from "./status.js";
import { timezone } from "./time-zone.js";

/** In the order that /help and menus list them. */
export const BUILTIN_COMMANDS: readonly Command[] = [
  newConversation,
  stop,
  retry,
  undo,
  approve,
  deny,
  status,
  usageCost,
  context,
  compact,
  models,
  pause,
  resume,
  ban,
  unban,
  timezone,
  whoami,
  forget,
  help,
  start,
];
