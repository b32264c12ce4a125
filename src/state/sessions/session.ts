import type { Spend } from "../../core/provider/usage.js";
import type { Change, Guard, Store } from "../../storage/backend.js";
import { withPrefix } from "../fields.js";
import type { FileToSend } from "../outbox/outbox.js";
import type { Names } from "../search/search.js";
import type { Approval, Verdict } from "./approval.js";
import { sessionStateKey, sessionsKey } from "./keys.js";

/** The values that someone has chosen, by directive name. */
export type Overrides = Readonly<Record<string, string>>;

/** New values, and `null` for those to clear. */
export type OverrideEdits = Readonly<Record<string, string | null>>;

/** How often the session has been stopped, and interrupted. A message is cancelled once either passes its own copy. */
export interface Cancellations {
  stops: number;
  interrupts: number;
}

/** What speaks for a turn being the cause of crashes. `turn/drain/crash-watch.ts` keeps it. */
export interface Suspicion {
  /** How often the process has died while the turn was at work, and not waiting. */
  crashes: number;
  /** Which stint of work the turn must get through to be cleared. */
  stint: number;
  isAtWork: boolean;
  /** The name of the file in which the turn's worker notes whose code it is running. */
  trail?: string;
  /** What such files have held against the turn, since a death last found its process idle. */
  strikes?: number;
}

/** Enough to resume a turn. The rest is read from the transcript. */
export interface Checkpoint {
  /** How many inbox entries the turn answers. */
  entryCount: number;
  /** The transcript position of the turn's first entry. */
  start: number;
  startedAtMs: number;
  /** How often the session had been stopped when the turn began. */
  stops: number;
  /** Starts since the turn last made progress. */
  attempts: number;
  /** Kept from the first time that the process dies under the turn. */
  suspicion?: Suspicion;
  /** For each time that the process died while a tool was running, the tool's name. */
  diedInTools?: string[];
  /** Whether its messages have files that are not yet in the transcript. */
  openingFiles?: boolean;
  /** Whether one of those files was transcribed. */
  heardVoice?: boolean;
  /** Whether the first tool call that has no result has been started. */
  runningTool?: boolean;
  /** What was asked about that call. */
  approval?: Approval;
  /** Whether a tool was called with a guest's words in view. */
  sawGuests?: true;
  /** The tools that have since tried what the sender must confirm. */
  toConfirm?: string[];
  /** Whether an installed program has been handed the turn. Nobody knows what it did, so it cannot be resumed. */
  runningProgram?: boolean;
  /** How many of the model's replies the chat has been sent, ahead of a request for approval. */
  repliesSent?: number;
  trace?: string[];
  /** How many sub-agents it has started. */
  subAgents?: number;
  /** What its tools have attached, and is not yet in the outbox. */
  files?: FileToSend[];
  /** How many files they have attached in all. */
  fileCount?: number;
}

export interface LastReply {
  model: string;
  spend: Spend;
  trace: string[];
}

/** Transcript positions, the second one excluded. */
export type Stretch = [from: number, to: number];

/** The part of a session that only the holder of its fence writes. */
export interface Progress {
  /** The transcript position where the model's view begins. */
  historyStart: number;
  /** Scheduled runs and withdrawn turns that are hidden from the model, in order. */
  unread?: Stretch[];
  compactions: number;
  /** The prompt size of the latest call, if the provider gave it. After a compaction, an estimate. */
  contextTokens?: number;
  /** When a model last answered, and so kept its cache of the history alive. */
  lastCallAtMs?: number;
  lastReply?: LastReply;
  /** An installed program's own session, which has been told the transcript from `historyStart` up to `told`. */
  program?: { runtime: string; id: string; historyStart: number; told: number; instructionsHash?: string };
  turn?: Checkpoint;
  /** The questions of the parked turns that have made way for others in a group. */
  shelved?: Approval[];
}

export interface Session extends Cancellations {
  key: string;
  /** Whether a message has ever been accepted into it. */
  exists: boolean;
  activeAtMs?: number;
  /** The names that the directory has for it. A scheduled run lists a session too, which need not exist otherwise. */
  listedAs?: Names;
  /** The server that its group is in, which its key does not show. */
  parentId?: string;
  /** When an edit or a deletion was last put in its inbox. */
  revisedAtMs?: number;
  overrides: Overrides;
  /** How often each override has been changed. */
  revisions: Readonly<Record<string, number>>;
  /** Replaced by every commit of a worker, so that of two workers only one can go on. */
  fence: string | null;
  progress: Progress;
  /** The answers to requests for approval that no turn has finished with. */
  verdicts: Verdict[];
  pause?: Pause;
  /** By banned person, the time up to which their inbox entries are dropped. */
  droppedUpToMs?: Readonly<Record<string, string>>;
  /** How often a group's inbox has been added to. */
  arrivals?: string;
}

/** A human has taken the conversation over. */
export interface Pause {
  /** Left out, it lasts until somebody resumes. */
  untilMs?: number;
}

const OVERRIDE = "setting:";
const REVISION = "revision:";
/** An approval's id follows it. Version 0.2.0 kept one verdict, under this name alone. */
const VERDICT = "verdict";
const DROPPED = "dropped:";

const recordOf = (session: string) => sessionStateKey({ session });

export async function loadSession(store: Store, key: string): Promise<Session> {
  const fields = await store.get(recordOf(key));
  return {
    key,
    exists: fields.activeAtMs !== undefined,
    activeAtMs: Number(fields.activeAtMs) || undefined,
    listedAs: fields.listedAs ? JSON.parse(fields.listedAs) : undefined,
    parentId: fields.parentId,
    revisedAtMs: Number(fields.revisedAtMs) || undefined,
    overrides: Object.fromEntries(withPrefix(fields, OVERRIDE)),
    revisions: Object.fromEntries(withPrefix(fields, REVISION).map(([name, count]) => [name, Number(count)])),
    stops: Number(fields.stops ?? 0),
    interrupts: Number(fields.interrupts ?? 0),
    fence: fields.fence ?? null,
    progress: fields.progress ? JSON.parse(fields.progress) : freshProgress(0),
    verdicts: withPrefix(fields, VERDICT).map(([, verdict]) => JSON.parse(verdict)),
    pause: fields.pause ? JSON.parse(fields.pause) : undefined,
    droppedUpToMs: Object.fromEntries(withPrefix(fields, DROPPED)),
    arrivals: fields.arrivals,
  };
}

export function freshProgress(historyStart: number): Progress {
  return { historyStart, compactions: 0, contextTokens: 0 };
}

export function touchSession(key: string, atMs: number): Change[] {
  return [
    { op: "set", record: recordOf(key), fields: { activeAtMs: String(atMs) } },
    { op: "index", index: sessionsKey(), member: key, score: -atMs },
  ];
}

export function noteParent({ key, parentId: known }: Session, parentId: string | undefined): Change[] {
  return parentId && parentId !== known ? [{ op: "set", record: recordOf(key), fields: { parentId } }] : [];
}

export function markRevised(key: string, atMs: number): Change {
  return { op: "set", record: recordOf(key), fields: { revisedAtMs: String(atMs) } };
}

/** Field by field, so that it cannot undo what a worker or another client writes at the same time. */
export function editOverrides(key: string, edits: OverrideEdits): Change[] {
  const entries = Object.entries(edits);
  if (entries.length === 0) return [];
  const record = recordOf(key);
  return [
    { op: "set", record, fields: Object.fromEntries(entries.map(([name, value]) => [OVERRIDE + name, value])) },
    { op: "add", record, amounts: Object.fromEntries(entries.map(([name]) => [REVISION + name, 1])) },
  ];
}

/** Stores what a new session has inherited. That is no change of a setting, so it counts no revision. */
export function seedOverrides({ key, exists, overrides }: Session): Change[] {
  return exists ? [] : editOverrides(key, overrides).filter(({ op }) => op === "set");
}

export function countCancellation(key: string, counter: keyof Cancellations): Change {
  return { op: "add", record: recordOf(key), amounts: { [counter]: 1 } };
}

/** With `undefined`, forgets it. */
export function saveVerdict(key: string, approvalId: string, verdict: Verdict | undefined): Change {
  const fields = { [`${VERDICT}:${approvalId}`]: verdict ? JSON.stringify(verdict) : null };
  return { op: "set", record: recordOf(key), fields };
}

export function counterIs(key: string, counter: keyof Cancellations, count: number): Guard {
  return { record: recordOf(key), field: counter, equals: count === 0 ? null : String(count) };
}

export function fenceIs(key: string, fence: string | null): Guard {
  return { record: recordOf(key), field: "fence", equals: fence };
}

export function saveProgress(key: string, fence: string, progress: Progress): Change {
  return { op: "set", record: recordOf(key), fields: { fence, progress: JSON.stringify(progress) } };
}

export function savePause(key: string, pause: Pause | null): Change {
  return { op: "set", record: recordOf(key), fields: { pause: pause && JSON.stringify(pause) } };
}

export function isPaused({ pause }: Session, nowMs: number): boolean {
  return pause !== undefined && nowMs < (pause.untilMs ?? Number.POSITIVE_INFINITY);
}

/** `null` removes the mark. */
export function dropEntriesOf(key: string, person: string, upToMs: number | null): Change {
  return { op: "set", record: recordOf(key), fields: { [DROPPED + person]: upToMs === null ? null : String(upToMs) } };
}

/** Fails once more of the person's entries have been dropped than when the session was read. */
export function noMoreDropped({ key, droppedUpToMs }: Session, person: string): Guard {
  return { record: recordOf(key), field: DROPPED + person, equals: droppedUpToMs?.[person] ?? null };
}

export function countArrival(key: string): Change {
  return { op: "add", record: recordOf(key), amounts: { arrivals: 1 } };
}

/** Fails if a group's inbox has been added to since the session was read. */
export function noArrivalSince({ key, arrivals }: Session): Guard {
  return { record: recordOf(key), field: "arrivals", equals: arrivals ?? null };
}
