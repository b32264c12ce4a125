import { toAccount } from "../core/channel/account.js";
import type { Channel } from "../core/channel/channel.js";
import { lookUpQuotas } from "../models/quota-report.js";
import { type CommonFlags, load } from "./context.js";
import { printQuotas } from "./quotas.js";

export function summarizeAccounts(channels: readonly Channel[]) {
  return channels.map(toAccount).map(({ channelId, accountId, dmPolicy, groupPolicy }) => ({
    channel: channelId,
    account: accountId,
    dmPolicy,
    groupPolicy,
  }));
}

export async function list(flags: CommonFlags & { json?: boolean; usage?: boolean }): Promise<void> {
  const { setup, channels } = await load(flags);
  const accounts = summarizeAccounts(channels);
  const asked = flags.usage ? lookUpQuotas(setup) : undefined;
  if (flags.json) return console.log(JSON.stringify({ channels: accounts, quotas: await asked }, null, 2));

  console.log(accounts.length > 0 ? "Channels" : "Channels: none configured");
  for (const { channel, account, dmPolicy, groupPolicy } of accounts) {
    console.log(`  ${channel} (${account}): direct messages ${dmPolicy}, groups ${groupPolicy}`);
  }
  if (asked) printQuotas(await asked, setup.timeZone);
}
