import type { Store } from "../backend/backend.js";
import { toAccount } from "../channel/account.js";
import { NatterError } from "../errors.js";
import { clipLine } from "../markdown/clip.js";
import { addJob, describeWhen } from "../schedule/jobs.js";
import { type Directory, findChat, findOwner, type Recipient, rightsOf } from "../schedule/recipients.js";
import { loadState } from "../schedule/runs.js";
import { allScheduleIds, loadSchedule, loadSchedules, removeSchedule, type Schedule } from "../schedule/schedules.js";
import { type CommonFlags, load, printable, withStore } from "./context.js";
import { describeRun, runNow } from "./runs.js";

const MAX_SHOWN_PROMPT = 200;

interface AddFlags extends CommonFlags {
  at?: string;
  every?: string;
  cron?: string;
  tz?: string;
  to?: string;
  account?: string;
}

export async function add(prompt: string, flags: AddFlags): Promise<void> {
  const accounts = (await load(flags)).channels.map(toAccount);
  await withStore(flags, async (store, setup) => {
    const directory = { ...setup, store, accounts };
    const creator = await chooseCreator(directory, flags);
    if (!(await rightsOf(directory, creator))) {
      refuse(`The bot does not answer in ${flags.to}. Admit that person, or list that group, under channels first.`);
    }

    const job = await addJob(directory, { ...flags, prompt, timeZone: flags.tz }, { creator, isOwner: true });
    console.log(`Added ${job.id}: ${job.when}, for ${creator.person} in chat ${creator.replyTo.conversation.id}.`);
  });
}

/** A job in someone's direct chat is theirs and has their rights. One in a group is an owner's. */
async function chooseCreator(directory: Directory, { to, account: accountId }: AddFlags): Promise<Recipient> {
  const noOwner = "There is no owner to run this job for. Set NATTER_OWNER, or name a person with --to.";
  if (to === undefined) return (await findOwner(directory, { target: "owner", accountId })) ?? refuse(noOwner);

  const account = directory.accounts.find(
    (each) => to.startsWith(`${each.channelId}:`) && [undefined, each.accountId].includes(accountId),
  );
  if (!account) {
    const known = directory.accounts.map(({ channelId, accountId }) => `${channelId} (account ${accountId})`);
    refuse(`--to must name a channel and a chat, as in telegram:123. Configured: ${known.join(", ") || "none"}.`);
  }

  const chat = await findChat(directory, account, to);
  if (chat.replyTo.conversation.kind === "direct") return chat;
  const owner = await findOwner({ ...directory, accounts: [account] }, { target: "owner" });
  return { ...(owner ?? refuse(noOwner)), replyTo: chat.replyTo, isNamedByOperator: true };
}

export function list(flags: CommonFlags): Promise<void> {
  return withStore(flags, async (store) => {
    const schedules = await loadSchedules(store, await allScheduleIds(store));
    if (!schedules.some(({ task }) => task.kind === "job")) console.log("There are no jobs.");

    for (const schedule of schedules) {
      const { id, task } = schedule;
      if (task.kind !== "job") continue;
      const { lastRun } = await loadState(store, id);
      const when = describeWhen(schedule, task.timeZone);
      console.log(printable(`${id}  ${when}, for ${task.person} in chat ${task.replyTo.conversation.id}`));
      console.log(`  ${printable(clipLine(task.prompt, MAX_SHOWN_PROMPT))}`);
      if (lastRun) console.log(`  Last run: ${describeRun(lastRun)}`);
    }
  });
}

export function rm(id: string, flags: CommonFlags): Promise<void> {
  return withStore(flags, async (store) => {
    await removeSchedule(store, await requireJob(store, id));
    console.log(`Removed ${id}.`);
  });
}

export function run(id: string, flags: CommonFlags): Promise<void> {
  return withStore(flags, async (store) => {
    await requireJob(store, id);
    console.log(`${id}: ${(await runNow(store, id)) ?? "it has just ended"}`);
  });
}

async function requireJob(store: Store, id: string): Promise<Schedule> {
  const schedule = await loadSchedule(store, id);
  return schedule?.task.kind === "job" ? schedule : refuse(`There is no job ${id}. \`natter cron list\` shows them.`);
}

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_job" });
}
