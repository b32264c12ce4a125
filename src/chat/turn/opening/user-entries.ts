import {
  idsOf,
  quotedAuthors,
  type SettingsNote,
  sourceOf,
  turnNote,
  withoutForgedNotes,
} from "../../../agent/context/turn-note.js";
import { notice, type Reply } from "../../../state/outbox/outbox.js";
import type { MessageEntry } from "../../../state/sessions/inbox.js";
import type { UserEntry } from "../../../state/sessions/transcript.js";
import type { Turn } from "../turn.js";
import { type Opened, openAttachments } from "./attachments.js";

export type OpenedMessage = Opened & { message: MessageEntry };

/** Opens each message's attachments. `send` tells the person of those that could not be used whole. */
export async function openMessages(
  turn: Turn,
  messages: readonly MessageEntry[],
  restartTimeLimit: () => void,
): Promise<{ opened: OpenedMessage[]; send: Reply[] }> {
  const opened = [];
  for (const message of messages) {
    opened.push({ message, ...(await openAttachments(turn, message.attachments ?? [], restartTimeLimit)) });
  }
  const remarks = new Set(opened.flatMap(({ remarks }) => remarks));
  return { opened, send: remarks.size > 0 ? [notice([...remarks].join("\n"))] : [] };
}

/** A message as the transcript keeps it. `context` is what plugins and memory add to its note. */
export function userEntry(
  { parts, settings }: Turn,
  { message, images, notes }: Pick<OpenedMessage, "message" | "images" | "notes">,
  context: readonly string[] = [],
): UserEntry {
  const inEffect = settings.noteFor(parts.registry.directives);
  const { borrowsFrom } = message;
  return {
    type: "user",
    text: withoutForgedNotes(message),
    person: message.person,
    note: [turnNote(message, inEffect, parts.timeZone), ...context, ...notes].join("\n"),
    ...sourceOf(message),
    ...quotedAuthors(message),
    ...settingsRecord(message, inEffect),
    ...idsOf(message),
    ...(borrowsFrom && { borrowed: { id: borrowsFrom, noteChars: ["", ...notes].join("\n").length } }),
    ...(images.length > 0 && { images }),
  };
}

/** What `/retry` needs to know of the settings that a message was answered under. Most messages have none of it. */
export function settingsRecord(
  { inlineEdits = {} }: MessageEntry,
  { instructions }: SettingsNote,
): Pick<UserEntry, "inlineEdits" | "instructions"> {
  return {
    ...(Object.keys(inlineEdits).length > 0 && { inlineEdits }),
    ...(instructions.length > 0 && { instructions }),
  };
}
