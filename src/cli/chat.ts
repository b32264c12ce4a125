import type { Loaded } from "../app/setup/load.js";
import { printable } from "../base/text.js";
import { DEMO_MODEL } from "../models/providers/demo.js";
import { type CommonFlags, load, suggestedChannel } from "./context.js";
import type { LifetimeFlags } from "./lifetime.js";
import { TerminalChat } from "./terminal/chat.js";
import { answerLines } from "./terminal/piped.js";
import { withBot } from "./with-bot.js";

type ChatFlags = LifetimeFlags & { chat?: string };

export async function chat(flags: CommonFlags & ChatFlags): Promise<void> {
  await chatWith(await load(flags), flags);
}

export async function chatWith(loaded: Loaded, flags: ChatFlags, { offersWebApp = false } = {}): Promise<void> {
  const { stdin: input, stdout: output, stderr, env } = process;
  const { chat = "main" } = flags;
  const isInteractive = Boolean(input.isTTY && output.isTTY) && env.TERM !== "dumb";
  // Piped lines end the process as soon as they are answered, which leaves nothing to serve.
  const servesWebApp = offersWebApp && input.isTTY;

  let terminal: TerminalChat | undefined;
  const showLog = (line: string) => {
    const { level, msg } = JSON.parse(line);
    if (terminal?.isOpen) terminal.warn(`${level}: ${msg}`);
    else console.error(printable(`${level}: ${msg}`));
  };
  const logTo = isInteractive && stderr.isTTY ? { write: showLog } : undefined;

  await withBot(loaded, { ...flags, servesWebApp, logTo, reconnect: isInteractive }, async (client, link) => {
    // The link holds the token, so it is for a person's eyes and never for a log.
    const lines = [
      ...(link ? greeting(loaded) : ["Natter, on the bot that is already running."]),
      servesWebApp && stderr.isTTY && link && `Open the web app: ${link}`,
      isInteractive && "/help lists the commands, and Tab completes them. Ctrl-D leaves.",
    ];
    // On standard error, so that piped output is the conversation alone.
    stderr.write(`${lines.filter(Boolean).join("\n")}\n\n`);

    if (!isInteractive) return answerLines(client, chat, { input, output });
    terminal = new TerminalChat(client, chat, { input, output, hasColor: !env.NO_COLOR });
    return terminal.run();
  });
}

function greeting({ setup, channels }: Loaded): (string | false)[] {
  const { ref } = setup.agents.default.model;
  const isDemo = ref === DEMO_MODEL;
  const { name, variable, hint } = suggestedChannel();
  return [
    isDemo ? "Natter, on its offline demo model: scripted answers, not an AI." : `Natter, on ${ref}.`,
    isDemo && "For a real model, put NATTER_MODEL=openai/gpt-5.2 and OPENAI_API_KEY=<key> in .env.",
    channels.length === 0 && `For ${name}, put ${variable}=<token ${hint}> in .env.`,
  ];
}
