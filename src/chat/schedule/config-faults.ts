import { aimsAtChannel, type Heartbeat, OWNER_TARGETS } from "../../agent/heartbeat.js";
import { didYouMean } from "../../base/did-you-mean.js";
import { type AccountName, senderIdOf } from "../../core/channel/account.js";
import type { ChannelOutline } from "../../core/channel/channel-type.js";
import { idFault, TARGETS } from "../../core/channel/ids.js";
import type { ConfigFault } from "../../core/config/faults.js";
import type { Overrides } from "../../state/sessions/session.js";
import { settingsOf } from "../directives/settings.js";
import type { Parts } from "../services.js";
import { accountFor, readPrompt } from "./plan.js";

type AccountOutline = AccountName & { channel: ChannelOutline };

/** Finds a heartbeat that could never be delivered, or whose prompt holds a bad directive. */
export function heartbeatFaults(
  setup: Pick<Parts, "config" | "models" | "agents" | "registry">,
  channels: readonly ChannelOutline[],
): ConfigFault[] {
  const accounts = channels.map((channel) => ({
    channel,
    channelId: channel.id,
    accountId: channel.accountId ?? "default",
  }));

  return [...setup.agents.byId.values()].flatMap((agent): ConfigFault[] => {
    const { heartbeat } = agent;
    if (!heartbeat) return [];
    const overrides: Overrides = heartbeat.model ? { model: heartbeat.model } : {};
    const settings = settingsOf(setup, { agentId: agent.id, channelId: heartbeat.target, overrides });
    const { refusal } = readPrompt(setup, heartbeat.prompt ?? "", settings);
    return [
      ...(refusal ? [{ path: heartbeat.pathOf("prompt"), message: refusal }] : []),
      ...(accounts.length > 0 ? targetFaults(heartbeat, accounts) : []),
    ];
  });
}

function targetFaults(heartbeat: Heartbeat, accounts: readonly AccountOutline[]): ConfigFault[] {
  const { target, to, accountId, pathOf } = heartbeat;
  const fault = (key: Parameters<typeof pathOf>[0], message: string, kind?: ConfigFault["kind"]) => [
    { path: pathOf(key), message, kind },
  ];
  const targets = [...new Set([...OWNER_TARGETS, ...accounts.map(({ channelId }) => channelId)])];

  if (!targets.includes(target)) {
    return fault(
      "target",
      `there is no channel "${target}".${didYouMean(target, targets)} Use one of ${targets.join(", ")}.`,
      "unknown_name",
    );
  }
  const account = accountFor(accounts, heartbeat);
  if (!account) return fault("accountId", `there is no account "${accountId}" for ${target}.`, "unknown_name");
  if (heartbeat.thread !== undefined && !to) return fault("thread", "needs to: the id of the chat that it is in.");
  if (!aimsAtChannel(heartbeat)) return to ? fault("to", `needs a channel as the target, not "${target}".`) : [];
  if (!to) return fault("target", "a channel also needs to: the id of a chat in it.");

  const badId = idFault(account.channel, senderIdOf(target, to), TARGETS);
  return badId ? fault("to", badId) : [];
}
