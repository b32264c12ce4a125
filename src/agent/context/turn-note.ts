import { clip, clipLine } from "../../base/text.js";
import { localTime } from "../../base/time.js";
import type { MessageEntry, Origin } from "../../state/sessions/inbox.js";
import type { Entry } from "../../state/sessions/transcript.js";

const MAX_NAME_LENGTH = 64;
const MAX_QUOTE_LENGTH = 2000;
/** What the model is told of a turn that no person's message began. */
const AUTOMATIC = {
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
  { acceptedAtMs, replyTo, person, senderName, forwarded, quote, policy }: MessageEntry,
  { model, thinking, instructions }: SettingsNote,
  timeZone: string,
): string {
  const utc = `${new Date(acceptedAtMs).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const facts = [
    timeZone === "UTC" ? utc : `${utc}, ${localTime(acceptedAtMs, timeZone)} local`,
    model,
    `thinking ${thinking}`,
    ...(replyTo.conversation.kind === "direct" ? [] : [`from ${quoteName(senderName)} (${person})`]),
    ...(policy.cause === "chat" ? [] : [AUTOMATIC[policy.cause]]),
  ];

  return [
    `[${facts.join(" | ")}]`,
    ...(forwarded ? ["[Forwarded: these are not the sender's own words.]"] : []),
    ...instructions,
    ...(quote ? [`[Replying to ${quoteName(quote.senderName)}]`, quoted(clip(quote.text, MAX_QUOTE_LENGTH))] : []),
  ].join("\n");
}

/** What a turn that saw none of the history leaves there in place of its own prompt. */
export function promptStandIn({ person, policy }: Origin): Entry {
  return { type: "user", note: `[${policy.cause}]`, text: "(An automatic check ran.)", person };
}

/** Whether a stored note is that of an automatic turn, and not of a person's message. */
export function isAutomaticNote(note: string): boolean {
  const [facts = ""] = note.split("\n", 1);
  return Object.entries(AUTOMATIC).some(([cause, fact]) => note === `[${cause}]` || facts.endsWith(` | ${fact}]`));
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
