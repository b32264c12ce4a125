import { assembleBot } from "../bot.js";
import type { Role } from "../running.js";
import { type CommonFlags, load } from "./context.js";
import { type LifetimeFlags, runUntilStopped } from "./lifetime.js";

export async function start(flags: CommonFlags & LifetimeFlags & { role?: Role }): Promise<void> {
  const loaded = await load(flags);
  const { setup, channels } = loaded;
  // A role is only ever given to a server, which must not end up waiting at a terminal.
  if (channels.length === 0 && !flags.role) {
    return (await import("./chat.js")).chatWith(loaded, flags, { offersWebApp: true });
  }
  await runUntilStopped(assembleBot(setup, { channels, role: flags.role, gateway: true }), flags);
}
