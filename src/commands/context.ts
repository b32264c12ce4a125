import { estimatePrompt } from "../context/estimate.js";
import { toMessages } from "../context/history.js";
import { prepareSurroundings } from "../context/surroundings.js";
import { isElevated } from "../directives/elevation.js";
import { readTranscript } from "../sessions/transcript.js";
import { formatFill, formatTokens } from "../usage/format.js";
import type { Command } from "./command.js";

export const context: Command = {
  name: "context",
  takes: ["list"],
  async run({ parts, message, rights, session, settings, space, texts: { context } }) {
    const { agent, channelId, model } = settings.scope;
    const { historyStart, contextTokens } = session.progress;
    const { system, files, toolbox } = prepareSurroundings(parts, {
      agent,
      channelId,
      space,
      isElevated: isElevated(settings, rights, message.conversation),
    });
    const messages = toMessages(await readTranscript(parts.store, session.key, historyStart), model.provider);
    const size = estimatePrompt({ system, messages, tools: toolbox.specs });

    const lines = [
      context.heading(model.ref),
      context.system(formatTokens(size.system)),
      ...files.map(({ name, rawChars, injectedChars }) => context.file(name, rawChars, injectedChars)),
      context.tools(formatTokens(size.tools), toolbox.specs.length),
      context.history(formatTokens(size.history), messages.length),
      context.total(formatFill(size.total, model.contextWindow)),
      ...(contextTokens ? [context.measured(formatFill(contextTokens, model.contextWindow))] : []),
    ];
    return { reply: lines.join("\n") };
  },
};
