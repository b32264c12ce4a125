import { terminal } from "../../channels/terminal/index.js";
import { assembleBot } from "../bot.js";
import type { Loaded } from "../config/load.js";
import { DEMO_MODEL } from "../plugins/demo.js";
import { type CommonFlags, load } from "./context.js";
import { runUntilStopped } from "./lifetime.js";

export async function chat(flags: CommonFlags & { fresh?: boolean }): Promise<void> {
  await chatWith(await load(flags), flags);
}

export async function chatWith(loaded: Loaded, flags: { fresh?: boolean; gateway?: boolean }): Promise<void> {
  const { setup, env } = loaded;
  const channel = terminal({
    input: process.stdin,
    output: process.stdout,
    language: env.LC_ALL ?? env.LANG,
    onEnd: () => void bot.stop(),
  });

  const bot = assembleBot(quieter(setup), {
    channels: [greeting(channel, loaded)],
    gateway: flags.gateway,
    visitor: loaded.channels.length > 0,
  });
  await runUntilStopped(bot, flags);
}

/** Routine log lines would break up the conversation. */
export function quieter(setup: Loaded["setup"]): Loaded["setup"] {
  const level = setup.config.logging.level === "info" ? "warn" : setup.config.logging.level;
  return { ...setup, config: { ...setup.config, logging: { level } } };
}

/** Greets once the chat is sure to start, and on standard error, so that piped output is the conversation alone. */
function greeting(channel: ReturnType<typeof terminal>, { setup, channels }: Loaded): typeof channel {
  const { ref } = setup.agents.default.model;
  const isDemo = ref === DEMO_MODEL;
  const lines = [
    isDemo ? "Natter, on its offline demo model: scripted answers, not an AI." : `Natter, on ${ref}.`,
    isDemo && "For a real model, put NATTER_MODEL=openai/gpt-5.2 and OPENAI_API_KEY=<key> in .env.",
    channels.length === 0 && "For Telegram, put TELEGRAM_BOT_TOKEN=<token from @BotFather> in .env.",
    process.stdin.isTTY && "/help lists the commands. Ctrl-D leaves.",
  ];
  return {
    ...channel,
    start(context) {
      process.stderr.write(`${lines.filter(Boolean).join("\n")}\n\n`);
      return channel.start(context);
    },
  };
}
