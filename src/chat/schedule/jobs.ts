import { formatDuration, readDuration } from "../../base/duration.js";
import { NatterError } from "../../base/errors.js";
import { clipLine } from "../../base/text.js";
import { localTime } from "../../base/time.js";
import { nextDueMs, readCron, readMoment, shortestGapMs, type Timing } from "../../base/timing.js";
import { timeZone as timeZoneName } from "../../core/config/values.js";
import type { JobRequest, JobSummary, Jobs } from "../../core/tool/context.js";
import {
  type Job,
  jobIdsOf,
  loadSchedules,
  removeSchedule,
  type Schedule,
  storeJob,
} from "../../state/schedules/schedules.js";
import { isGuestInGroup, type Origin } from "../../state/sessions/inbox.js";
import type { Parts } from "../services.js";
import { jobsPostingIn, postsIn } from "./chat-jobs.js";

const MAX_PROMPT_LENGTH = 4000;

type Needs = Pick<Parts, "store" | "config" | "timeZone">;
type Creator = Pick<Job, "person" | "senderName" | "replyTo" | "locale" | "isNamedByOperator">;

export function jobsOf(parts: Needs, origin: Origin): Jobs {
  const { store } = parts;
  const { person, replyTo, timeZone = parts.timeZone } = origin;
  const isDirect = replyTo.conversation.kind === "direct";
  const seesEveryones = !isDirect && (origin.isOwner || origin.isAuthorized);

  // Others read along in a group, so there nobody is shown a job that posts elsewhere.
  async function visible(): Promise<Schedule[]> {
    if (seesEveryones) return jobsPostingIn(store, replyTo);
    const own = await loadSchedules(store, await jobIdsOf(store, person));
    return own.filter((schedule) => isDirect || postsIn(schedule, replyTo));
  }

  return {
    async add(request) {
      // A job that made its own successor would get round every limit.
      if (origin.policy.cause !== "chat") refuse("A scheduled run cannot add jobs. Only a person's message can.");
      if (!origin.policy.sendsToChat)
        refuse("This run has no chat to deliver a job to. `natter cron add` sets one up.");
      if (isGuestInGroup(origin)) refuse("In a group, only members and owners can add jobs. This sender is a guest.");
      return addJob({ ...parts, timeZone }, request, { creator: origin, isOwner: origin.space === null });
    },
    list: async () => (await visible()).flatMap((schedule) => summarize(schedule, person) ?? []),
    async remove(id) {
      const schedule = (await visible()).find((job) => job.id === id);
      await removeSchedule(store, schedule ?? refuse(`This person has no job "${clipLine(id, 40)}" here.`));
    },
  };
}

interface Terms {
  creator: Creator;
  isOwner: boolean;
}

export async function addJob(needs: Needs, request: JobRequest, terms: Terms): Promise<JobSummary> {
  const { maxJobs } = limitsFor(needs, terms);
  const job = draftJob(needs, request, terms);
  const schedule = await storeJob(needs.store, job, maxJobs);
  if (!schedule) refuse(`The limit is ${maxJobs} jobs each. Remove one first.`);
  return { id: schedule.id, prompt: job.task.prompt, when: describeWhen(schedule, job.task.timeZone) };
}

const limitsFor = ({ config }: Needs, { isOwner }: Terms) => (isOwner ? config.schedules.owners : config.schedules);

/** Checks a request, and stores nothing. `kept` is the time of a job that is edited in some other respect. */
export function draftJob(needs: Needs, request: JobRequest, terms: Terms, kept?: Pick<Schedule, "timing" | "dueAtMs">) {
  const { store, timeZone: usualZone } = needs;
  const { person, senderName, replyTo, locale, isNamedByOperator } = terms.creator;
  const { minInterval } = limitsFor(needs, terms);
  const prompt = request.prompt.trim();
  const timeZone = request.timeZone?.trim() || usualZone;
  if (!prompt || prompt.length > MAX_PROMPT_LENGTH)
    refuse(`A job needs a prompt of 1 to ${MAX_PROMPT_LENGTH} characters.`);
  const zoneFault = timeZoneName.safeParse(timeZone).error?.issues[0];
  if (zoneFault) refuse(`"${clipLine(timeZone, 60)}" ${zoneFault.message}`);

  const nowMs = store.now();
  const timing = kept?.timing ?? readTiming(request, timeZone, nowMs);
  const [gapMs, minGapMs] = [shortestGapMs(timing), readDuration(minInterval)];
  if (gapMs < minGapMs)
    refuse(`Runs must be at least ${formatDuration(minGapMs)} apart, not ${formatDuration(gapMs)}.`);
  const dueAtMs =
    kept?.dueAtMs ?? nextDueMs(timing, nowMs) ?? refuse("That job would never run: its time must lie in the future.");

  const task = { kind: "job", prompt, person, senderName, replyTo, locale, timeZone, isNamedByOperator } as const;
  return { task, timing, dueAtMs, plannedAtMs: nowMs };
}

function readTiming({ at, every, cron }: JobRequest, timeZone: string, nowMs: number): Timing {
  if ([at, every, cron].filter(Boolean).length !== 1) refuse("A job needs exactly one of at, every and cron.");
  if (at) return { kind: "once", atMs: readMoment(at, timeZone, nowMs) };
  if (cron) return readCron(cron, timeZone);
  return { kind: "every", everyMs: readDuration(every ?? "") || refuse("An interval must be longer than zero.") };
}

function summarize(schedule: Schedule, reader: string): JobSummary | undefined {
  const { id, task } = schedule;
  if (task.kind !== "job") return undefined;
  const { prompt, person, timeZone } = task;
  return { id, prompt, when: describeWhen(schedule, timeZone), ...(person !== reader && { addedBy: person }) };
}

export function describeWhen({ timing, dueAtMs }: Schedule, timeZone: string): string {
  const next = `${localTime(dueAtMs, timeZone)} (${timeZone})`;
  if (timing.kind === "once") return `once, at ${next}`;
  return `${timing.kind === "cron" ? `cron "${timing.cron}"` : `every ${formatDuration(timing.everyMs)}`}, next at ${next}`;
}

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_schedule" });
}
