import { localTime } from "../../base/time.js";
import type { ZipEntry } from "../../base/zip.js";
import type { Holdings } from "../../state/erasure/holdings.js";
import { chatOfSession } from "../../state/erasure/session-chats.js";
import { splitKey } from "../../state/kinds.js";
import { isNewMessage, readInbox } from "../../state/sessions/inbox.js";
import { allEntries } from "../../state/sessions/look-back.js";
import { loadSession } from "../../state/sessions/session.js";
import type { Entry } from "../../state/sessions/transcript.js";
import type { Parts } from "../services.js";

type Needs = Pick<Parts, "store" | "secrets" | "timeZone">;

interface Line {
  atMs?: number;
  speaker: "You" | "Bot";
  text: string;
}

/** A key's parts as a file name. Its number keeps two apart that differ only in what a name cannot hold. */
const fileName = (key: string, index: number) =>
  `${index + 1}-${splitKey(key)
    .join("-")
    .replace(/[^\w-]+/g, "_")
    .slice(0, 100)}.txt`;

/** A file for each of the person's own conversations, and one for their lines in each chat that they share. */
export async function* wordsOf(parts: Needs, holdings: Holdings): AsyncGenerator<ZipEntry> {
  const { person, ownSessions } = holdings;
  for (const [i, session] of ownSessions.entries()) {
    const lines: Line[] = [];
    for await (const { entry } of allEntries(parts.store, session)) lines.push(...spokenIn(entry, person));
    lines.push(...(await waitingIn(parts, session, person)));
    if (lines.length > 0) yield { path: `conversations/${fileName(session, i)}`, content: toText(parts, lines) };
  }
  for (const [i, [chat, lines]] of [...(await linesByChat(parts, holdings))].entries()) {
    const inOrder = [...lines.values()].sort((a, b) => (a.atMs ?? 0) - (b.atMs ?? 0));
    yield { path: `groups/${fileName(chat, i)}`, content: toText(parts, inOrder) };
  }
}

/** Tool results and what a message quoted are left out, as they may be other people's. */
function spokenIn(entry: Entry & { atMs?: number }, person: string): Line[] {
  const { atMs } = entry;
  if (entry.type === "user") return entry.person === person ? [{ atMs, speaker: "You", text: entry.text }] : [];
  const isAnswer = entry.type === "assistant" || entry.type === "stopped";
  return isAnswer && entry.text ? [{ atMs, speaker: "Bot", text: entry.text }] : [];
}

async function waitingIn({ store }: Needs, session: string, person: string) {
  const [{ progress }, entries] = await Promise.all([loadSession(store, session), readInbox(store, session)]);
  return entries
    .slice(progress.turn && !progress.turn.openingFiles ? progress.turn.entryCount : 0)
    .filter(isNewMessage)
    .filter((entry) => entry.person === person)
    .map(({ acceptedAtMs, text, messageId }) => ({ id: messageId, atMs: acceptedAtMs, speaker: "You" as const, text }));
}

/** The bot's answers are left out, as in a group they draw on what others said. Several sessions may hold one line. */
async function linesByChat(parts: Needs, { person, sharedSessions, chatter }: Holdings) {
  const chats = new Map<string, Map<unknown, Line>>();
  function add(
    { account, chat }: { account: string; chat: string },
    id: string | undefined,
    said: Omit<Line, "speaker">,
  ) {
    const key = `${account}:${chat}`;
    const line: Line = { atMs: said.atMs, speaker: "You", text: said.text };
    chats.set(key, (chats.get(key) ?? new Map()).set(id || line, line));
  }

  for (const session of sharedSessions) {
    const sessionChat = chatOfSession(session);
    for await (const { entry } of allEntries(parts.store, session)) {
      if (entry.type !== "user") continue;
      for (const heard of entry.heard ?? []) if (heard.person === person) add(sessionChat, heard.id, heard);
      if (entry.person === person) add(sessionChat, entry.messageIds?.[0], entry);
    }
    for (const line of await waitingIn(parts, session, person)) add(sessionChat, line.id, line);
  }
  for (const line of chatter) add(line, line.id, line);
  return chats;
}

function toText({ secrets, timeZone }: Needs, lines: readonly Line[]): string {
  const paragraphs = lines.map(({ atMs, speaker, text }) => {
    const heading = atMs === undefined ? speaker : `${speaker}, ${localTime(atMs, timeZone)}`;
    return `${heading}\n  ${secrets.maskKnown(text).replaceAll("\n", "\n  ")}\n`;
  });
  return paragraphs.join("\n");
}
