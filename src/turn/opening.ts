import { turnNote, withoutForgedNotes } from "../context/turn-note.js";
import { isBlank } from "../directives/scan.js";
import { logFault } from "../logging/logger.js";
import { clipLine } from "../markdown/clip.js";
import { notice } from "../outbox/outbox.js";
import { untilAborted } from "../runtime/abort.js";
import type { MessageEntry } from "../sessions/inbox.js";
import type { Entry } from "../sessions/transcript.js";
import { openAttachments } from "./attachments.js";
import type { Turn } from "./turn.js";

const MAX_TRACE_LINE_LENGTH = 500;

/**
 * Opens attachments, lets plugins have their say, and puts the person's messages in the transcript.
 * If that leaves nothing to answer, it ends the turn and resolves with `false`.
 */
export async function openTurn(turn: Turn, messages: readonly MessageEntry[]): Promise<boolean> {
  const { parts, session, settings } = turn;
  // A plugin or a file that brings the process down must count against the message too.
  const isRisky = parts.registry.beforeTurn.length > 0 || messages.some(({ attachments }) => attachments?.length);
  if (isRisky) await session.commit({ progress: { turn: turn.checkpoint } });

  const opened = [];
  for (const message of messages) opened.push({ message, ...(await openAttachments(turn, message.attachments ?? [])) });
  const remarks = new Set(opened.flatMap(({ remarks }) => remarks));
  const send = remarks.size > 0 ? [notice([...remarks].join("\n"))] : [];

  if (opened.every(({ message, hasContent }) => !hasContent && isBlank(message.text)) && send.length > 0) {
    await session.commit({ send, finish: turn.checkpoint.entryCount });
    return false;
  }

  const { context, trace } = await runHooks(turn, messages.map(({ text }) => text).join("\n\n"));
  const append = opened.map(({ message, images, notes }, i): Entry => {
    const facts = turnNote(message, { settings, directives: parts.registry.directives, timeZone: parts.timeZone });
    const note = [facts, ...(i === 0 ? context : []), ...notes].join("\n");
    return {
      type: "user",
      text: withoutForgedNotes(message),
      person: message.person,
      note,
      ...(images.length > 0 && { images }),
    };
  });
  await session.commit({ append, send, progress: { turn: turn.amend({ trace }) } });
  return true;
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
