import { NatterError } from "../../base/errors.js";
import {
  accountsNamed,
  type Directory,
  findOwner,
  inThread,
  type Recipient,
  rightsOf,
} from "../../chat/access/recipients.js";
import { findChat } from "../../chat/intake/named-chat.js";
import { addJob, describeWhen } from "../../chat/schedule/jobs.js";
import { senderIdOf } from "../../core/channel/account.js";
import { idFault, TARGETS } from "../../core/channel/ids.js";
import { loadState } from "../../state/schedules/runs.js";
import {
  allScheduleIds,
  loadSchedule,
  loadSchedules,
  removeSchedule,
  type Schedule,
} from "../../state/schedules/schedules.js";
import type { Store } from "../../storage/backend.js";
import type { Handlers } from "../api/dispatch.js";
import type { Checked } from "../api/protocol.js";
import type { JobRow } from "../api/shapes.js";
import { runNow, toRunRow } from "./runs.js";

export const CRON: Handlers<"cron.list" | "cron.add" | "cron.remove" | "cron.run"> = {
  async "cron.list"({ parts: { store, secrets } }) {
    const schedules = await loadSchedules(store, await allScheduleIds(store));
    const jobs = (await Promise.all(schedules.map((schedule) => toJobRows(store, schedule)))).flat();
    return { jobs: jobs.map((job) => ({ ...job, prompt: secrets.maskKnown(job.prompt) })) };
  },

  async "cron.add"({ parts }, request) {
    const creator = await chooseCreator(parts, request);
    if (!(await rightsOf(parts, creator))) {
      refuse(`The bot does not answer in ${request.to}. Admit that person, or list that group, under channels first.`);
    }
    const { id, when } = await addJob(parts, request, { creator, isOwner: true });
    return { id, when, person: creator.person, chat: creator.replyTo.conversation.id };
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

async function toJobRows(store: Store, schedule: Schedule): Promise<JobRow[]> {
  const { id, task, dueAtMs } = schedule;
  if (task.kind !== "job") return [];
  const { prompt, person, replyTo, timeZone } = task;
  const { lastRun } = await loadState(store, id);
  const when = describeWhen(schedule, timeZone);
  return [{ id, prompt, when, dueAtMs, person, chat: replyTo.conversation.id, lastRun: lastRun && toRunRow(lastRun) }];
}

/** A job in someone's direct chat is theirs and has their rights. One in a group is an owner's. */
async function chooseCreator(
  directory: Directory,
  { to, thread, account: accountId }: Checked<"cron.add">,
): Promise<Recipient> {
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

async function requireJob(store: Store, id: string): Promise<Schedule> {
  const schedule = await loadSchedule(store, id);
  return schedule?.task.kind === "job" ? schedule : refuse(`There is no job ${id}. \`natter cron list\` shows them.`);
}

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_job" });
}
