import type { Command } from "./command.js";
import { interpretText } from "./interpret.js";
import { mustWait, queuedWork } from "./queued-work.js";

export const newConversation: Command = {
  name: "new",
  aliases: ["reset"],
  takes: "text",
  openTo: "own direct chat",
  async run(request) {
    const rest = interpretText(request, request.text);
    const isRefused = rest.reply && !rest.edits && !rest.work;
    if (isRefused) return rest;

    const waits = await mustWait(request);
    const { reset, resetWaits } = request.texts.session;
    return {
      ...rest,
      reply: [waits ? resetWaits : reset, rest.reply].filter(Boolean).join("\n"),
      work: [{ kind: "reset", confirmed: !waits }, ...(rest.work ?? [])],
    };
  },
};

export const compact: Command = {
  name: "compact",
  takes: "text",
  async run(request) {
    const { compactWaits, compactPending } = request.texts.session;
    const { last } = await queuedWork(request);
    const focus = request.text.trim();

    // Sent again because nothing seems to happen, it would pay to summarize the turns that the first one left whole.
    if (last?.kind === "compact" && last.focus === focus) return { reply: compactPending };
    return { reply: (await mustWait(request)) ? compactWaits : undefined, work: [{ kind: "compact", focus }] };
  },
};

export const stop: Command = {
  name: "stop",
  openTo: "own direct chat",
  async run(request) {
    const { stopped, dropped, nothingToStop } = request.texts.session;
    const { running, waiting } = await queuedWork(request);
    if (!running && waiting === 0) return { reply: nothingToStop };
    return { stop: true, reply: waiting > 0 ? `${stopped} ${dropped(waiting)}` : stopped };
  },
};
