import { assembleBot } from "../bot.js";
import { type CommonFlags, load } from "./context.js";
import { runUntilStopped } from "./lifetime.js";

export async function start(flags: CommonFlags & { fresh?: boolean }): Promise<void> {
  const loaded = await load(flags);
  if (loaded.channels.length === 0) return (await import("./chat.js")).chatWith(loaded, flags);
  await runUntilStopped(assembleBot(loaded.setup, loaded), flags);
}
