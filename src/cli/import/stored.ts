// What OpenClaw keeps beside its configuration: in SQLite today, and in JSON files in its earlier releases.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { namesIn } from "../../agent/space/text-files.js";
import { readJson } from "../../base/json.js";
import { readConfigFile } from "../../core/config/files.js";
import { objectOr, valueAt } from "../../core/config/tree.js";
import { readTables } from "./database.js";
import { locate } from "./locate.js";
import { type Section, sectionsIn, wordsIn } from "./notes.js";

const PAIRINGS_FILE = /^([a-z]+)(?:-(.+))?-allowFrom\.json$/;
const SHARED_TABLES = [
  "cron_jobs",
  "cron_job_scratch",
  "channel_pairing_allow_entries",
  "exec_approvals_config",
  "config_machine_state",
];

export interface StoredPairing {
  channel: string;
  account: string;
  id: string;
}

export interface Stored {
  jobs: Section[];
  pairings: StoredPairing[];
  /** The heartbeat's checklist, by agent. */
  checklists: Map<string, string>;
  /** The sign-ins that all agents share, with the main agent's. */
  profiles: Section;
  /** The other agents that have sign-ins of their own. */
  agentsWithProfiles: string[];
  /** Whether it has more rules for shell commands than the configuration shows. */
  hasExecRules: boolean;
}

const parsed = (json: unknown): Section => objectOr(readJson(String(json), z.unknown()));
const readIfThere = async (file: string): Promise<Section> =>
  objectOr(existsSync(file) && (await readConfigFile(file)));

export async function readStored(folder: string, settings: Section): Promise<Stored> {
  const rowsOf = readTables(join(folder, "state/openclaw.sqlite"), SHARED_TABLES);

  const jobsFile = await readIfThere(locate(String(valueAt(settings, ["cron", "store"]) ?? "cron/jobs.json"), folder));
  const inDatabase = rowsOf("cron_jobs").map(
    ({ job_id: id, name, enabled, job_json }): Section => ({ id, name, ...parsed(job_json), enabled: enabled !== 0 }),
  );
  const jobs = [
    ...inDatabase,
    ...sectionsIn(jobsFile.jobs).filter(({ id }) => !inDatabase.some((job) => job.id === id)),
  ];
  const checklists = rowsOf("cron_job_scratch").flatMap(({ job_id, content }): [string, string][] => {
    const job = jobs.find(({ id, payload }) => id === job_id && objectOr(payload).kind === "heartbeat");
    return job && typeof content === "string" ? [[String(job.agentId ?? "main"), content]] : [];
  });

  const paired = rowsOf("channel_pairing_allow_entries").map(({ channel_key, account_id, entry }) => ({
    channel: String(channel_key),
    account: String(account_id),
    id: String(entry),
  }));

  const shared = rowsOf("config_machine_state").find(({ state_key }) => state_key === "authProfiles.store");
  const agentsWithProfiles = [];
  for (const agent of namesIn(join(folder, "agents")).filter((agent) => agent !== "main")) {
    if (Object.keys(await profilesOf(folder, agent)).length > 0) agentsWithProfiles.push(agent);
  }

  const approvals = rowsOf("exec_approvals_config").map(({ raw_json }) => parsed(raw_json));
  return {
    jobs,
    checklists: new Map(checklists),
    pairings: [...paired, ...(await pairingsInFiles(join(folder, "credentials")))],
    profiles: { ...objectOr(parsed(shared?.value_json).profiles), ...(await profilesOf(folder, "main")) },
    agentsWithProfiles,
    hasExecRules: [...approvals, await readIfThere(join(folder, "exec-approvals.json"))].some(setsRules),
  };
}

async function profilesOf(folder: string, agent: string): Promise<Section> {
  const own = join(folder, "agents", agent, "agent");
  const rows = readTables(join(own, "openclaw-agent.sqlite"), ["auth_profile_store"])("auth_profile_store");
  const stores = [await readIfThere(join(own, "auth-profiles.json")), ...rows.map((row) => parsed(row.store_json))];
  return Object.fromEntries(stores.flatMap(({ profiles }) => Object.entries(objectOr(profiles))));
}

async function pairingsInFiles(folder: string): Promise<StoredPairing[]> {
  const lists = namesIn(folder).map(async (name) => {
    const [, channel, account = "default"] = PAIRINGS_FILE.exec(name) ?? [];
    if (!channel) return [];
    return wordsIn((await readIfThere(join(folder, name))).allowFrom).map((id) => ({ channel, account, id }));
  });
  return (await Promise.all(lists)).flat();
}

/** OpenClaw writes this record with no rule in it, to keep the token of a socket. */
const setsRules = ({ defaults, agents }: Section) =>
  Object.keys({ ...objectOr(defaults), ...objectOr(agents) }).length > 0;
