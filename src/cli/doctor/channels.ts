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
    : Promise.all(channels.map((channel) => checkChannel(channel, signal)));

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
