import type { Handlers } from "../api/dispatch.js";
import type { AdminMethod } from "../api/protocol.js";
import { AGENT } from "./agent.js";
import { CRON } from "./cron.js";
import { FEEDBACK } from "./feedback.js";
import { HEARTBEAT } from "./heartbeat.js";
import { MENUS } from "./menus.js";
import { MODERATION } from "./moderation.js";
import { PAIRING } from "./pairing.js";
import { PEOPLE } from "./people.js";
import { SEND } from "./send.js";
import { SESSIONS } from "./sessions.js";
import { STATUS } from "./status.js";
import { TRANSCRIPT } from "./transcript.js";
import { UNDELIVERED } from "./undelivered.js";
import { USAGE } from "./usage.js";

/** All that an operator can do. The gateway serves these, and the command line runs them itself when no bot does. */
export const OPERATIONS: Handlers<AdminMethod> = {
  ...AGENT,
  ...CRON,
  ...HEARTBEAT,
  ...MENUS,
  ...MODERATION,
  ...PAIRING,
  ...PEOPLE,
  ...SEND,
  ...SESSIONS,
  ...STATUS,
  ...TRANSCRIPT,
  ...UNDELIVERED,
  ...USAGE,
  ...FEEDBACK,
};
