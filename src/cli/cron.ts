import { clipLine, printable } from "../base/text.js";
import { operate } from "./admin.js";
import type { CommonFlags } from "./context.js";

const MAX_SHOWN_PROMPT = 200;

type AddFlags = CommonFlags & Partial<Record<"at" | "every" | "cron" | "tz" | "to" | "account" | "thread", string>>;

export async function add(prompt: string, flags: AddFlags): Promise<void> {
  const { at, every, cron, tz: timeZone, to, account, thread } = flags;
  const job = await operate(flags, "cron.add", { prompt, at, every, cron, timeZone, to, account, thread });
  console.log(`Added ${job.id}: ${job.when}, for ${job.person} in chat ${job.chat}.`);
}

export async function edit(id: string, flags: AddFlags & { prompt?: string }): Promise<void> {
  const { prompt, at, every, cron, tz: timeZone, to, account, thread } = flags;
  const job = await operate(flags, "cron.edit", { id, prompt, at, every, cron, timeZone, to, account, thread });
  console.log(`Changed ${id}: ${job.when}, for ${job.person} in chat ${job.chat}.`);
}

export async function list(flags: CommonFlags): Promise<void> {
  const { jobs } = await operate(flags, "cron.list", {});
  if (jobs.length === 0) console.log("There are no jobs.");

  for (const { id, when, person, chat, prompt, lastRun } of jobs) {
    console.log(printable(`${id}  ${when}, for ${person} in chat ${chat}`));
    console.log(`  ${printable(clipLine(prompt, MAX_SHOWN_PROMPT))}`);
    if (lastRun) console.log(`  Last run: ${printable(lastRun.summary)}`);
  }
}

export async function rm(id: string, flags: CommonFlags): Promise<void> {
  await operate(flags, "cron.remove", { id });
  console.log(`Removed ${id}.`);
}

export async function run(id: string, flags: CommonFlags): Promise<void> {
  const { summary, failed } = await operate(flags, "cron.run", { id });
  console.log(`${id}: ${printable(summary)}`);
  if (failed) process.exitCode = 1;
}
