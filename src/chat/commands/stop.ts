import type { Command } from "./command.js";
import { queuedWork } from "./queued-work.js";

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
