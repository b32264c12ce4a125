import { interpretText } from "../directives/interpret.js";
import { isStoppable, readInbox } from "../sessions/inbox.js";
import type { Command, Request } from "./command.js";

/** What is running and what waits, leaving out whatever is already cancelled. */
export async function queuedWork({
  parts,
  session,
}: Pick<Request, "parts" | "session">): Promise<{ running: boolean; waiting: number }> {
  const entries = await readInbox(parts.store, session.key);
  const started = session.progress.turn?.entryCount ?? 0;
  const live = entries.map((entry, i) => isStoppable(entry, session, { hasStarted: i < started }));
  return { running: live.slice(0, started).includes(true), waiting: live.slice(started).filter(Boolean).length };
}

async function mustWait(request: Request): Promise<boolean> {
  const { running, waiting } = await queuedWork(request);
  return running || waiting > 0;
}

export const newConversation: Command = {
  name: "new",
  aliases: ["reset"],
  takes: "text",
  openTo: "own direct chat",
  async run(request, text) {
    const rest = interpretText(request, text);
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
  async run(request, focus) {
    const reply = (await mustWait(request)) ? request.texts.session.compactWaits : undefined;
    return { reply, work: [{ kind: "compact", focus: focus.trim() }] };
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
