import { turnNote } from "../context/turn-note.js";
import { logFault } from "../logging/logger.js";
import { clipLine } from "../markdown/clip.js";
import { untilAborted } from "../runtime/abort.js";
import type { MessageEntry } from "../sessions/inbox.js";
import type { Entry } from "../sessions/transcript.js";
import type { Turn } from "./turn.js";

const MAX_TRACE_LINE_LENGTH = 500;

/** Lets plugins have their say, and puts the person's messages in the transcript. */
export async function openTurn(turn: Turn, messages: readonly MessageEntry[]): Promise<void> {
  const { parts, session, settings } = turn;
  // A plugin that brings the process down must count against the message too.
  if (parts.registry.beforeTurn.length > 0) await session.commit({ progress: { turn: turn.checkpoint } });

  const { context, trace } = await runHooks(turn, messages.map(({ text }) => text).join("\n\n"));
  const append = messages.map((message, i): Entry => {
    const note = turnNote(message, { settings, directives: parts.registry.directives, timeZone: parts.timeZone });
    return {
      type: "user",
      text: message.text,
      person: message.person,
      note: [note, ...(i === 0 ? context : [])].join("\n"),
    };
  });
  await session.commit({ append, progress: { turn: turn.amend({ trace }) } });
}

async function runHooks({ parts, session, settings, signal }: Turn, text: string) {
  const context: string[] = [];
  const trace: string[] = [];

  for (const { plugin, hook } of parts.registry.beforeTurn) {
    try {
      const running = hook({
        text,
        signal,
        person: session.head.person,
        model: settings.scope.model.ref,
        addContext: (more) => void context.push(more),
        trace: (line) => void trace.push(clipLine(parts.secrets.mask(`${plugin}: ${line}`), MAX_TRACE_LINE_LENGTH)),
      });
      await untilAborted(signal, running);
    } catch (error) {
      signal.throwIfAborted();
      logFault(parts.log, error, `running the plugin ${plugin}`);
    }
  }
  return { context, trace };
}
