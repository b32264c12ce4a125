import type { Services } from "../../chat/services.js";
import type { Account } from "../../core/channel/account.js";
import { DEMO_MODEL } from "../../models/providers/demo.js";
import { tokenFile } from "../../server/gateway-files.js";
import { hasPairedOwner } from "../../state/pairing/pairing.js";
import type { Setup } from "../services.js";
import { strayNames } from "./channel-faults.js";

/** Logs what is still to be set up. A program's `createBot` reads no `NATTER_` variable, so it is told of none. */
export async function adviseOperator(
  { agents, config, stateDir }: Setup,
  { store, log }: Pick<Services, "store" | "log">,
  { accounts, isProgram }: { accounts: readonly Account[]; isProgram: boolean },
): Promise<void> {
  const [first] = accounts;
  if (!first) {
    const token = config.gateway.auth.token ? "gateway.auth.token" : tokenFile(stateDir);
    log.warn(`No channel is configured, so the bot answers only through the gateway. Its token is in ${token}.`);
    return;
  }

  const channels = accounts.map(({ channel }) => channel);
  for (const warning of strayNames(config, channels)) log.warn(warning);
  if (agents.default.model.ref === DEMO_MODEL) {
    const setModel = isProgram ? "Give createBot a model" : "Set NATTER_MODEL";
    log.warn(`Answering with the offline demo model. ${setModel} and that provider's key to use a real one.`);
  }
  if (config.commands.ownerAllowFrom.length === 0 && !(await hasPairedOwner(store))) {
    const you = `${first.channelId}:<your id>`;
    const setOwner = isProgram ? `Put "${you}" in config.commands.ownerAllowFrom` : `Set NATTER_OWNER=${you}`;
    const givesCodes = accounts.some(({ dmPolicy }) => dmPolicy === "pairing");
    const orPair = givesCodes ? ", or message it and run `natter pairing approve <code> --owner`" : "";
    log.info(`This bot has no owner yet. ${setOwner}${orPair}.`);
  }
}
