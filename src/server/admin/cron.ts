import { formatDuration } from "../../base/duration.js";
import { NatterError } from "../../base/errors.js";
import { localTime } from "../../base/time.js";
import {
  accountsNamed,
  type Directory,
  findOwner,
  inThread,
  type Recipient,
  rightsOf,
} from "../../chat/access/recipients.js";
import { findChat } from "../../chat/intake/named-chat.js";
import { addJob, describeWhen, draftJob } from "../../chat/schedule/jobs.js";
import { personId, senderIdOf } from "../../core/channel/account.js";
import { idFault, TARGETS } from "../../core/channel/ids.js";
import { splitKey } from "../../state/kinds.js";
import { loadPairing } from "../../state/pairing/pairing.js";
import { namesOfPerson } from "../../state/people/people.js";
import { loadState } from "../../state/schedules/runs.js";
import {
  allScheduleIds,
  type Job,
  loadSchedule,
  loadSchedules,
  removeSchedule,
  replaceSchedule,
  type Schedule,
} from "../../state/schedules/schedules.js";
import { nameOfGroup } from "../../state/sessions/directory.js";
import type { Store } from "../../storage/backend.js";
import type { Handlers } from "../api/dispatch.js";
import type { Checked } from "../api/protocol.js";
import type { JobRow } from "../api/shapes.js";
import { runNow, toRunRow } from "./runs.js";

type JobSchedule = Schedule & { task: Job };
type Target = Pick<Checked<"cron.add">, "to" | "thread" | "account">;

const isJob = (schedule: Schedule): schedule is JobSchedule => schedule.task.kind === "job";

export const CRON: Handlers<"cron.list" | "cron.add" | "cron.edit" | "cron.remove" | "cron.run"> = {
  async "cron.list"({ parts: { store, secrets } }) {
    const schedules = await loadSchedules(store, await allScheduleIds(store));
    const jobs = await Promise.all(schedules.filter(isJob).map((job) => toJobRow(store, job)));
    return { jobs: jobs.map((job) => ({ ...job, prompt: secrets.maskKnown(job.prompt) })) };
  },

  async "cron.add"({ parts }, request) {
    const creator = await admittedCreator(parts, request);
    const isTheirChat = creator.replyTo.conversation.kind === "direct";
    const { timeZone = parts.timeZone } = isTheirChat ? await loadPairing(parts.store, creator.person) : {};
    const { id, when } = await addJob({ ...parts, timeZone }, request, { creator, isOwner: true });
    return { id, when, person: creator.person, chat: creator.replyTo.conversation.id };
  },

  /** If the job runs during the edit, the commit fails and the edit is made again. */
  async "cron.edit"({ parts }, { id, ...edits }) {
    for (;;) {
      const old = await requireJob(parts.store, id);
      const { task } = old;
      const isMoved = [edits.to, edits.account, edits.thread].some((each) => each !== undefined);
      const was = targetOf(task);
      const target = edits.to
        ? edits
        : { to: was.to, account: edits.account ?? was.account, thread: edits.thread ?? was.thread };
      const creator = isMoved ? await admittedCreator(parts, target) : task;

      const { prompt = task.prompt, timeZone = task.timeZone, at, every, cron } = edits;
      const isRetimed = [at, every, cron].some((each) => each !== undefined);
      const { kind, text } = timingOf(old);
      const request = { prompt, timeZone, ...(isRetimed ? { at, every, cron } : { [kind]: text }) };
      const kept = isRetimed || timeZone !== task.timeZone ? undefined : old;
      const job = { id, askedAtMs: old.askedAtMs, ...draftJob(parts, request, { creator, isOwner: true }, kept) };
      if (await replaceSchedule(parts.store, old, job)) {
        return { id, when: describeWhen(job, timeZone), person: creator.person, chat: creator.replyTo.conversation.id };
      }
    }
  },

  async "cron.remove"({ parts: { store } }, { id }) {
    await removeSchedule(store, await requireJob(store, id));
    return {};
  },

  async "cron.run"(call, { id }) {
    await requireJob(call.parts.store, id);
    return runNow(call, id, "it has just ended");
  },
};

async function toJobRow(store: Store, job: JobSchedule): Promise<JobRow> {
  const { id, task, dueAtMs } = job;
  const { prompt, person, replyTo, timeZone } = task;
  const { id: chat, kind } = replyTo.conversation;
  const { to, account, thread } = targetOf(task);
  const { lastRun } = await loadState(store, id);
  return {
    id,
    prompt,
    when: describeWhen(job, timeZone),
    dueAtMs,
    person,
    to,
    account,
    thread,
    chat,
    chatName: kind === "direct" ? (await namesOfPerson(store, person)).name : await nameOfGroup(store, to),
    timing: timingOf(job),
    timeZone,
    lastRun: lastRun && (await toRunRow(store, id, lastRun)),
  };
}

function targetOf({ person, replyTo: { account: key, conversation } }: Job) {
  const [channelId = "", account = ""] = splitKey(key);
  const to = conversation.kind === "direct" ? person : personId(channelId, conversation.id);
  return { to, account, thread: conversation.threadId };
}

function timingOf({ timing, task }: JobSchedule): JobRow["timing"] {
  if (timing.kind === "once") return { kind: "at", text: localTime(timing.atMs, task.timeZone) };
  return { kind: timing.kind, text: timing.kind === "cron" ? timing.cron : formatDuration(timing.everyMs) };
}

async function admittedCreator(directory: Directory, target: Target): Promise<Recipient> {
  const creator = await chooseCreator(directory, target);
  if (await rightsOf(directory, creator)) return creator;
  return refuse(
    `The bot does not answer in ${target.to}. Admit that person, or list that group, under channels first.`,
  );
}

/** A job in someone's direct chat is theirs and has their rights. One in a group is an owner's. */
async function chooseCreator(directory: Directory, { to, thread, account: accountId }: Target): Promise<Recipient> {
  const noOwner = "There is no owner to run this job for. Set NATTER_OWNER, or name a person with --to.";
  if (to === undefined && thread !== undefined) refuse("--thread needs --to: the chat that it is in.");
  if (to === undefined) return (await findOwner(directory, { target: "owner", accountId })) ?? refuse(noOwner);

  const account = accountsNamed(directory.accounts, accountId).find(({ channelId }) => to.startsWith(`${channelId}:`));
  if (!account) {
    const known = directory.accounts.map(({ channelId, accountId }) => `${channelId} (account ${accountId})`);
    refuse(`--to must name a channel and a chat, as in telegram:123. Configured: ${known.join(", ") || "none"}.`);
  }

  const badId = idFault(account.channel, senderIdOf(account.channelId, to), TARGETS);
  if (badId) refuse(badId);

  const found = await findChat(directory, account, to);
  if (!found) {
    refuse(
      `The bot has not heard from ${to}, and cannot tell whose chat that is. Write to the bot there first, ` +
        "or give an id that is listed under allowFrom or groups.",
    );
  }
  const chat = thread === undefined ? found : inThread(found, thread);
  if (chat.replyTo.conversation.kind === "direct") return chat;
  const owner = await findOwner({ ...directory, accounts: [account] }, { target: "owner" });
  return { ...(owner ?? refuse(noOwner)), replyTo: chat.replyTo, isNamedByOperator: true };
}

async function requireJob(store: Store, id: string): Promise<JobSchedule> {
  const schedule = await loadSchedule(store, id);
  return schedule && isJob(schedule) ? schedule : refuse(`There is no job ${id}. \`natter cron list\` shows them.`);
}

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_job" });
}
