import { once } from "node:events";
import type { Readable } from "node:stream";
import { assembleBot } from "../app/bot.js";
import type { Role } from "../app/running.js";
import type { Loaded } from "../app/setup/load.js";
import { pause, SECOND_MS } from "../base/time.js";
import { type CommonFlags, load } from "./context.js";
import { type LifetimeFlags, runUntilStopped } from "./lifetime.js";
import { endWithOutput, outliveOutput } from "./output.js";

type StartFlags = CommonFlags & LifetimeFlags & { role?: Role };

// A process manager may hold a pipe open and never write to it.
const FIRST_LINE_WITHIN_MS = SECOND_MS;

export async function start(given: StartFlags): Promise<void> {
  outliveOutput();
  const loaded = await load(given);
  const { setup, channels, source } = loaded;
  const flags = { ...given, healthFile: given.healthFile || setup.env.NATTER_HEALTH_FILE };
  const assemble = () => assembleBot(setup, { channels, source, role: flags.role, gateway: true });
  // Only a server is started with --role, and it must never fall back to a chat in the terminal.
  if (channels.length > 0 || flags.role) return runUntilStopped(assemble(), flags);

  const hasInput = process.stdin.isTTY || holdsAnything(process.stdin);
  if (await Promise.race([hasInput, pause(FIRST_LINE_WITHIN_MS)])) return chat(loaded, flags);

  const bot = assemble();
  await runUntilStopped(bot, flags, async () => {
    // With no gateway there is nothing left to serve. The log has the cause.
    if (!bot.link) {
      process.exitCode = 1;
      return bot.stop();
    }
    if (await hasInput) await chat(loaded, flags).finally(bot.stop);
  });
}

async function chat(loaded: Loaded, flags: StartFlags): Promise<void> {
  endWithOutput();
  await (await import("./chat.js")).chatWith(loaded, flags, { offersWebApp: true });
}

/** Waits for the first byte or the end, and takes nothing out. */
async function holdsAnything(input: Readable): Promise<boolean> {
  await once(input, "readable");
  return input.readableLength > 0;
}
