import type { Steps } from "../../base/slices.js";
import { clip } from "../../base/text.js";
import { daysEnding } from "../../base/time.js";
import type { Space } from "../../core/tool/context.js";
import { quoted } from "../context/turn-note.js";
import { listNotes, NOTES_FOLDER } from "../space/note-files.js";
import { readText } from "../space/text-files.js";
import type { MemoryConfig } from "./config.js";

/** With less room than this, a note would be cut to nothing of use. */
const MIN_NOTE_CHARS = 40;

/** The latest days' notes, newest first, for the first turn of a conversation. `today` is as `2027-01-02`. */
export function* startupNotes(
  space: Space,
  today: string,
  { dailyMemoryDays, maxFileChars, maxTotalChars }: MemoryConfig["startupContext"],
): Steps<string[]> {
  const days = daysEnding(today, dailyMemoryDays).reverse();
  const notes = (yield* listNotes(space)).notes.sort().reverse();
  const blocks: string[] = [];
  let room = maxTotalChars;

  for (const path of days.flatMap((day) => notes.filter((note) => note.startsWith(`${NOTES_FOLDER}/${day}`)))) {
    const heading = `[Your recent note ${JSON.stringify(path)}]\n`;
    if (room - heading.length < MIN_NOTE_CHARS) break;
    const text = readText(space, path)?.trim();
    yield;
    if (!text) continue;

    const block = clip(heading + quoted(clip(text, maxFileChars)), room);
    blocks.push(block);
    room -= block.length + 1;
  }
  return blocks;
}
