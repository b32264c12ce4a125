import { randomUUID } from "node:crypto";
import type { MessageEntry, ShelvedTurn } from "../../../state/sessions/inbox.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import type { Turn } from "../turn.js";
import { userEntry } from "./user-entries.js";

const RESUMED = "[This message is from earlier. Its tool call was waiting for approval, and the turn now goes on.]";

/** Providers refuse an id that a history already holds, and the strictest takes only nine letters or digits. */
const newCallId = () => randomUUID().replaceAll("-", "").slice(0, 9);

/** Opens a turn that was shelved: puts its message and its open calls at the end of the history, where they can get results. */
export async function openResumed(
  turn: Turn,
  message: MessageEntry,
  { model, text, calls, checkpoint }: ShelvedTurn,
): Promise<true> {
  const toolCalls = calls.map((call) => ({ ...call, id: newCallId() }));
  const append: Entry[] = [
    userEntry(turn, { message, images: [], notes: [RESUMED] }),
    { type: "assistant", model, text, reasoning: "", toolCalls, isCopy: true },
  ];
  await turn.session.commit({ append, progress: { turn: turn.amend(checkpoint) } });
  return true;
}
