import { describeUnapplied } from "../app/reload/report.js";
import { lookUpQuotas } from "../models/quota-report.js";
import { readUnapplied } from "../state/files/unapplied.js";
import { configuredKind } from "../storage/open.js";
import { summarizeAccounts } from "./channels.js";
import { type CommonFlags, load } from "./context.js";
import { printQuotas } from "./quotas.js";

/** Reads only the configuration and the state folder, so it works while storage is down. */
export async function status(flags: CommonFlags & { json?: boolean; usage?: boolean }): Promise<void> {
  const { setup, channels } = await load(flags);
  const { stateDir, timeZone } = setup;
  const storage = configuredKind(setup);
  const accounts = summarizeAccounts(channels);
  const agents = [...setup.agents.byId.values()].map(({ id, model, fallbacks }) => ({
    id,
    model: model.ref,
    fallbacks: fallbacks.map(({ ref }) => ref),
  }));

  const unapplied = readUnapplied(stateDir);
  const asked = flags.usage ? lookUpQuotas(setup) : undefined;
  if (flags.json) {
    const summary = { agents, channels: accounts, storage, stateDir, timeZone, unapplied, quotas: await asked };
    return console.log(JSON.stringify(summary, null, 2));
  }

  for (const { id, model, fallbacks } of agents) console.log(`Agent ${id}: ${[model, ...fallbacks].join(", then ")}`);
  console.log(`Channels: ${accounts.map(({ channel, account }) => `${channel} (${account})`).join(", ") || "none"}`);
  console.log(`Storage: ${storage === "redis" ? "Redis" : "SQLite"}`);
  console.log(`State folder: ${stateDir}`);
  console.log(`Time zone: ${timeZone}`);
  for (const line of Object.values(describeUnapplied(unapplied))) if (line) console.log(line);
  if (asked) printQuotas(await asked, timeZone);
}
