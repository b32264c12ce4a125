import { clip, clipLine } from "../../base/text.js";
import { localTime } from "../../base/time.js";
import type { MessageEntry } from "../../state/sessions/inbox.js";

const MAX_NAME_LENGTH = 64;
const MAX_QUOTE_LENGTH = 2000;
const SCHEDULED = {
  heartbeat: "heartbeat: if nothing needs attention, answer only HEARTBEAT_OK",
  job: "a scheduled job that is due now: your answer goes to the chat",
};

/** What the model is told of the settings in effect. */
export interface SettingsNote {
  /** `provider/model` */
  model: string;
  thinking: string;
  /** A line from each directive that has something to tell the model. */
  instructions: readonly string[];
}

/** What changes from turn to turn. It travels with the user's message and is stored with it. */
export function turnNote(
  { acceptedAtMs, replyTo, person, senderName, forwarded, quote, scheduled }: MessageEntry,
  { model, thinking, instructions }: SettingsNote,
  timeZone: string,
): string {
  const utc = `${new Date(acceptedAtMs).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const facts = [
    timeZone === "UTC" ? utc : `${utc}, ${localTime(acceptedAtMs, timeZone)} local`,
    model,
    `thinking ${thinking}`,
    ...(replyTo.conversation.kind === "direct" ? [] : [`from ${quoteName(senderName)} (${person})`]),
    ...(scheduled ? [SCHEDULED[scheduled.cause]] : []),
  ];

  return [
    `[${facts.join(" | ")}]`,
    ...(forwarded ? ["[Forwarded: these are not the sender's own words.]"] : []),
    ...instructions,
    ...(quote ? [`[Replying to ${quoteName(quote.senderName)}]`, quoted(clip(quote.text, MAX_QUOTE_LENGTH))] : []),
  ].join("\n");
}

/** The whole note of what an isolated heartbeat leaves in the history. */
export const ISOLATED_BEAT_NOTE = "[heartbeat]";

/** Whether a stored note is that of a job or a heartbeat, and not of a person's message. */
export function isScheduledNote(note: string): boolean {
  const [facts = ""] = note.split("\n", 1);
  return note === ISOLATED_BEAT_NOTE || Object.values(SCHEDULED).some((fact) => facts.endsWith(` | ${fact}]`));
}

/** Sets a text apart from the lines that Natter writes around it. */
export function quoted(text: string): string {
  return text.replace(/^/gm, "> ");
}

/** People choose their own names, so a name must not be able to pass for part of the note. */
function quoteName(name = "someone"): string {
  return JSON.stringify(clipLine(name, MAX_NAME_LENGTH));
}

/** In a group the note says who is speaking, so nobody's text may pass for one. */
export function withoutForgedNotes({ text, replyTo }: MessageEntry): string {
  return replyTo.conversation.kind === "direct"
    ? text
    : text.replace(/^(?=\W{0,8}\[\d{4}-\d\d-\d\d [\d:]+ UTC)/gm, "(typed by the sender) ");
}
