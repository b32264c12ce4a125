// Pairings and jobs go into the store, and not into the configuration. Adding them again adds nothing twice.

import { NatterError } from "../../base/errors.js";
import { clipLine } from "../../base/text.js";
import { partsOf, type Services } from "../../chat/services.js";
import { personId } from "../../core/channel/account.js";
import type { ChannelType } from "../../core/channel/channel-type.js";
import { idFault } from "../../core/channel/ids.js";
import { valueAt } from "../../core/config/tree.js";
import { addPairing, loadPairing, wasEverPaired } from "../../state/pairing/pairing.js";
import { allScheduleIds, loadSchedules, type Schedule } from "../../state/schedules/schedules.js";
import { operateOn } from "../offline.js";
import { plainId } from "./ids.js";
import { convertJob, isUpkeep } from "./jobs.js";
import type { Section } from "./notes.js";
import type { Source } from "./source.js";
import type { StoredPairing } from "./stored.js";

export interface Added {
  pairings: number;
  jobs: number;
  /** A line for each one that was left out or changed. */
  notes: string[];
}

export function hasData({ stored }: Source): boolean {
  return stored.pairings.length > 0 || !stored.jobs.every(isUpkeep);
}

export async function addData(services: Services, source: Source, types: readonly ChannelType[]): Promise<Added> {
  const added: Added = { pairings: 0, jobs: 0, notes: [] };
  // Pairings come first, as a job may be for someone who has paired.
  for (const pairing of source.stored.pairings) {
    const refusal = await pair(services, pairing, types);
    if (refusal) added.notes.push(`The pairing of ${pairing.channel}:${pairing.id} is left out: ${refusal}`);
    else added.pairings += 1;
  }

  const { store } = services;
  const earlier = new Set(await loadSchedules(store, await allScheduleIds(store)));
  const areJobsOff = valueAt(source.settings, ["cron", "enabled"]) === false;
  for (const job of source.stored.jobs.filter((job) => !isUpkeep(job))) {
    const name = `The job "${clipLine(String(job.name ?? job.id), 60)}"`;
    const { refusal, changes = [] } = await schedule(services, areJobsOff ? { ...job, enabled: false } : job, {
      types,
      earlier,
    });
    if (refusal) added.notes.push(`${name} is left out: ${refusal}`);
    else added.jobs += 1;
    added.notes.push(...changes.map((change) => `${name} has changed: ${change}`));
  }
  return added;
}

/** Resolves with the reason, if it is left out. */
async function pair(services: Services, pairing: StoredPairing, types: readonly ChannelType[]) {
  const { store, accounts } = partsOf(services);
  const type = types.find(({ id }) => id === pairing.channel);
  const account = accounts.find((it) => it.channelId === pairing.channel && it.accountId === pairing.account);
  if (!type || !account) return `the bot has no account "${pairing.account}" on that channel.`;
  if (account.dmPolicy !== "pairing") return `dmPolicy is "${account.dmPolicy}" there.`;

  const id = String(plainId(type, pairing.id));
  const fault = idFault(account.channel, id, ["person"]);
  if (fault) return fault;
  const person = personId(type.id, id);
  const { accounts: pairedOn } = await loadPairing(store, person);
  if (pairedOn.length === 0 && (await wasEverPaired(store, person))) return "it was revoked here.";

  await store.commit({ changes: addPairing({ person, account: account.key }, store.now()) });
  return undefined;
}

/** Each of the `earlier` jobs stands for one of OpenClaw's at most, as two of those may differ only in their times. */
async function schedule(
  services: Services,
  job: Section,
  { types, earlier }: { types: readonly ChannelType[]; earlier: Set<Schedule> },
): Promise<{ refusal?: string; changes?: string[] }> {
  const { models, agents } = partsOf(services);
  const hasModel = (name: string) => models.find(name) !== undefined;
  const converted = convertJob(job, { types, hasModel, hasSeveralAgents: agents.byId.size > 1 });
  if (converted.refusal !== undefined) return converted;

  const { request, changes } = converted;
  const same = [...earlier].find((schedule) => isSameJob(schedule, request));
  if (same && earlier.delete(same)) return { changes };

  try {
    await operateOn(services, "cron.add", request);
    return { changes };
  } catch (error) {
    if (error instanceof NatterError && ["bad_job", "bad_schedule"].includes(error.code))
      return { refusal: error.message };
    throw error;
  }
}

function isSameJob({ task }: Schedule, { prompt, to }: { prompt: string; to?: string }): boolean {
  if (task.kind !== "job" || task.prompt !== prompt.trim()) return false;
  return to === undefined || to === task.person || to.endsWith(`:${task.replyTo.conversation.id}`);
}
