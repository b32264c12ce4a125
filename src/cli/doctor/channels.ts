import { untilAborted } from "../../base/abort.js";
import { messageOf } from "../../base/errors.js";
import { toAccount } from "../../core/channel/account.js";
import type { Channel } from "../../core/channel/channel.js";
import { suggestedChannel } from "../context.js";
import { type Check, type Finding, ok, problem, unchecked, warning } from "./check.js";

export const checkChannels: Check = ({ channels, signal }) =>
  channels.length === 0
    ? [
        warning(
          `None is set up, so the bot chats only in the terminal. Set a token, such as ${suggestedChannel().variable}.`,
        ),
      ]
    : checkAll(channels, signal);

async function checkAll(channels: readonly Channel[], signal: AbortSignal): Promise<Finding[]> {
  const findings = channels.flatMap((channel) => [checkChannel(channel, signal), checkGroups(channel, signal)]);
  return (await Promise.all(findings)).filter((finding) => finding !== undefined);
}

/** A platform that cannot be asked is passed over here, as `checkChannel` reports that. */
async function checkGroups(channel: Channel, signal: AbortSignal): Promise<Finding | undefined> {
  const { key, groupPolicy, groups } = toAccount(channel);
  const servesGroups = groupPolicy === "allowlist" ? groups.size > 0 : groupPolicy === "open";
  if (!servesGroups || !channel.checkGroups) return undefined;
  const hidden = await untilAborted(signal, channel.checkGroups(signal)).catch(() => undefined);
  return hidden === undefined ? undefined : warning(`${key}: ${hidden}`);
}

async function checkChannel(channel: Channel, signal: AbortSignal): Promise<Finding> {
  const { key } = toAccount(channel);
  if (!channel.check) return unchecked(`${key} has no way to be checked short of starting it.`);
  try {
    return ok(`${key} signs in as ${await untilAborted(signal, channel.check(signal))}.`);
  } catch (error) {
    if (signal.aborted) return problem(`${key} got no answer in time. Check the network.`);
    // The channels word their errors for a running bot.
    return problem(`${key}: ${messageOf(error).replace(" Natter keeps trying.", "")}`);
  }
}
