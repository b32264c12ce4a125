import { WEB } from "../../core/channel/account.js";
import type { ChannelOutline } from "../../core/channel/channel-type.js";
import type { ConfigFault } from "../../core/config/faults.js";
import type { Parts } from "../services.js";
import { toolFault } from "./run.js";
import { accountOf } from "./target.js";

/** Finds a hook whose posts could never be delivered, or that names a tool it cannot have. */
export function hookFaults(
  setup: Pick<Parts, "config" | "registry">,
  channels: readonly ChannelOutline[],
): ConfigFault[] {
  const outlines: ChannelOutline[] = [...channels, { id: WEB }];
  const accounts = outlines.map((channel) => ({
    channel,
    channelId: channel.id,
    accountId: channel.accountId ?? "default",
  }));

  return Object.entries(setup.config.hooks).flatMap(([name, hook]) => {
    const faultAt = (path: PropertyKey[], message?: string) =>
      message ? { path: ["hooks", name, ...path], message } : [];
    const hasIdleTools = hook.tools.length > 0 && hook.prompt === undefined;
    return [
      faultAt(["to"], accountOf(accounts, hook).fault),
      faultAt(["tools"], hasIdleTools ? "needs a prompt, as without one no model runs." : undefined),
      ...hook.tools.map((tool, i) => faultAt(["tools", i], toolFault(setup, tool))),
    ].flat();
  });
}
