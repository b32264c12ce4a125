import type { Heartbeat } from "../../agent/heartbeat.js";
import { readDuration } from "../../base/duration.js";
import { DAY_MS, localTime, MINUTE_MS } from "../../base/time.js";
import { nextDueMs, type Timing } from "../../base/timing.js";
import { CACHE_LIFE_MS, type Retention } from "../../models/providers/profiles/cache.js";
import type { Policy } from "../../state/sessions/policy.js";

// What a heartbeat's settings mean. Nothing here reads or writes anything.

export const DEFAULT_PROMPT =
  "Read HEARTBEAT.md if it exists (workspace context). Follow it strictly. " +
  "Do not infer or repeat old tasks from prior chats. If nothing needs attention, reply HEARTBEAT_OK.";

const DEFAULT_EVERY = "30m";

const COMMENT = /<!--[\s\S]*?(?:-->|$)/g;
const SAYS_NOTHING = /^(?:#+(?:\s.*)?|(?:[-*+]|\d+[.)])\s*(?:\[[ xX]?\])?|[-*_]{3,}|```\w*|)$/;
/** What a file made from a template holds: a note that it is empty or of how to fill it, or a link to a manual. */
const BOILERPLATE = [
  /\bkeep (?:this|the) file empty(?:,? \(?or\b| unless\b|\.?$)/i,
  /^[_*(]*(?:this file is )?(?:intentionally )?(?:left )?(?:empty|blank)(?: on purpose)?[._*)]*$/i,
  /^add (?:short )?tasks below\b|^the default \w+ template is:$/i,
  /^(?:[-*+] )?\[[^\]]*heartbeat[^\]]*\]\([^\s)]*\/(?:gateway|docs)\/[^\s)]*\)$/i,
];

export function timingOf({ every = DEFAULT_EVERY, cron }: Heartbeat, timeZone: string): Timing {
  return cron ? { kind: "cron", cron, timeZone } : { kind: "every", everyMs: readDuration(every) };
}

/** Whether a checklist holds more than headings, comments, empty items and what a template left. */
export function hasContent(checklist: string): boolean {
  const lines = checklist.replace(COMMENT, "").split("\n");
  return lines.some((line) => ![SAYS_NOTHING, ...BOILERPLATE].some((pattern) => pattern.test(line.trim())));
}

export function isActive({ activeHours }: Pick<Heartbeat, "activeHours">, nowMs: number, timeZone: string): boolean {
  if (!activeHours) return true;
  const { start, end, timezone = timeZone } = activeHours;
  const now = localTime(nowMs, timezone).slice(-5);
  return start < end ? start <= now && now < end : start <= now || now < end;
}

/**
 * When the active hours next begin, for an interval that is longer than they are. Left to its phase, such a beat could
 * fall outside them every time.
 */
export function nextOpeningMs(heartbeat: Heartbeat, nowMs: number, timeZone: string): number | undefined {
  const timing = timingOf(heartbeat, timeZone);
  if (!heartbeat.activeHours || timing.kind !== "every") return undefined;
  const { start, end, timezone = timeZone } = heartbeat.activeHours;

  const [opens, closes] = [minuteOfDay(start), minuteOfDay(end)];
  const activeMs = ((closes - opens) * MINUTE_MS + DAY_MS) % DAY_MS;
  if (timing.everyMs <= activeMs) return undefined;
  return nextDueMs({ kind: "cron", cron: `${opens % 60} ${Math.floor(opens / 60)} * * *`, timeZone: timezone }, nowMs);
}

function minuteOfDay(timeOfDay: string): number {
  const [hours = 0, minutes = 0] = timeOfDay.split(":").map(Number);
  return 60 * (hours % 24) + minutes;
}

export interface CacheFacts {
  isIsolated: boolean;
  /** Whether the beat's request starts as the session's own do: the same model and the same files. */
  sharesPrefix: boolean;
  intervalMs: number | undefined;
  /** What the model really gives, which may be less than was asked for. */
  retention: Retention;
}

/** The whole history is cheap only while the provider still has it cached from the beat before. */
export function chooseHistory(facts: CacheFacts): Policy["history"] {
  const { isIsolated, sharesPrefix, intervalMs = Number.POSITIVE_INFINITY, retention } = facts;
  if (isIsolated) return "none";
  return sharesPrefix && intervalMs < CACHE_LIFE_MS[retention] ? "whole" : "tail";
}

export interface BeatFacts {
  heartbeat: Heartbeat;
  /** `undefined` if there is no such file. */
  checklist: string | undefined;
  keepsCacheWarm: boolean;
}

export function isWorthACall({ heartbeat, checklist, keepsCacheWarm }: BeatFacts): boolean {
  const { every, cron, prompt = DEFAULT_PROMPT } = heartbeat;
  if (prompt !== DEFAULT_PROMPT || hasContent(checklist ?? "")) return true;
  const wasAskedFor = (every ?? cron) !== undefined;
  return wasAskedFor && (checklist === undefined || keepsCacheWarm);
}
