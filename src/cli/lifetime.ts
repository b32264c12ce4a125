import { isatty } from "node:tty";
import type { Bot } from "../app/bot.js";
import { SECOND_MS } from "../base/time.js";
import { tuneEngine } from "./engine.js";
import { STANDARD_STREAMS } from "./hang-up.js";
import { type HealthFlags, keepReporting } from "./health.js";

export interface LifetimeFlags extends HealthFlags {
  fresh?: boolean;
  /** In seconds. */
  grace?: number;
}

/**
 * Runs a bot until a signal stops it or it can do nothing more. A second signal ends the process at once.
 * `meanwhile` begins once the bot is up, and is not waited for.
 */
export async function runUntilStopped(bot: Bot, flags: LifetimeFlags, meanwhile?: () => Promise<void>): Promise<void> {
  const { fresh, grace, healthFile } = flags;
  let firstSignalMs: number | undefined;
  const onSignal = () => {
    firstSignalMs ??= performance.now();
    // Under npm one Ctrl-C arrives twice: from the terminal, and passed on by npm.
    if (performance.now() - firstSignalMs > SECOND_MS)
      quit("Natter got a second signal, and did not wait for its turns.");
    void bot.stop({ graceMs: grace === undefined ? undefined : grace * SECOND_MS });
  };
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
  // Node undoes what `nohup` does to this signal. But `nohup` also leaves no stream on the terminal, and that shows.
  process.on("SIGHUP", STANDARD_STREAMS.some(isatty) ? onSignal : () => {});

  // An event loop that runs empty would end Node without a word.
  const onStall = () => quit("Natter was left with nothing to wait for, though it had not stopped. This is a bug.");
  process.once("beforeExit", onStall);
  void bot.stopped.then(() => process.off("beforeExit", onStall));

  await bot.start({ fresh });
  tuneEngine();
  // The link holds the token, so it is for a person's eyes and never for a log.
  if (bot.link && process.stderr.isTTY) process.stderr.write(`\nOpen the web app: ${bot.link}\n\n`);
  if (healthFile) {
    await keepReporting(healthFile, bot.ping).catch(async (error) => {
      await bot.stop();
      throw error;
    });
  }
  await Promise.race([meanwhile?.(), bot.stopped]);
  if ((await bot.stopped) !== "requested") process.exitCode = 1;
}

function quit(why: string): never {
  console.error(why);
  process.exit(1);
}
