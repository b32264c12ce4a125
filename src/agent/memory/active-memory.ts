import { head } from "../../base/text.js";
import { waitAtMost } from "../../base/time.js";
import { definePlugin, type Plugin, type TurnStart } from "../../core/plugin/plugin.js";
import type { Hit } from "../../core/tool/memory.js";
import { quoted } from "../context/turn-note.js";

/** If a message has more words than this, a note must match two of them to be relevant. */
const SHORT_MESSAGE_WORDS = 4;

interface Limits {
  maxResults: number;
  maxChars: number;
  timeoutMs: number;
}

/** Before each turn, looks for the message's words in the conversation's own notes and the shared documents. It calls no model. */
export function activeMemory(limits: Limits): Plugin {
  return definePlugin({
    name: "Active Memory",
    setup: (api) => api.beforeTurn((turn) => (isWorthSearching(turn) ? recall(turn, limits) : undefined)),
  });
}

function isWorthSearching({ memory, cause }: TurnStart): boolean {
  return (memory.hasNotes || memory.hasKnowledge) && cause !== "heartbeat";
}

async function recall(turn: TurnStart, { maxResults, maxChars, timeoutMs }: Limits): Promise<void> {
  const startMs = performance.now();
  const report = (what: string) => turn.trace(`${what} (${Math.round(performance.now() - startMs)} ms)`);

  // A search that is given up on still finishes the index, for the next turn.
  const searching = turn.memory.search(turn.text, { limit: maxResults, quick: true });
  await waitAtMost(timeoutMs, searching);
  const findings = await Promise.race([searching, undefined]);
  if (!findings) return report("still reading the notes");

  const relevant = findings.hits.filter(isRelevant);
  const paths = new Set<string>();
  let room = maxChars;
  for (const { path, line, text, isShared } of relevant) {
    const excerpt = head(text, maxChars);
    if (excerpt.length > room || turn.isInContext(excerpt)) continue;
    const source = `${isShared ? "the shared document" : "your note"} ${JSON.stringify(path)}`;
    turn.addContext(`[Recalled from ${source}, line ${line}]\n${quoted(excerpt)}`);
    paths.add(path);
    room -= excerpt.length;
  }

  if (paths.size > 0) return report(`recalled ${maxChars - room} characters from ${[...paths].join(", ")}`);
  if (findings.unread > 0) return report("still reading the shared documents");
  report(relevant.length > 0 ? "found nothing new" : "found nothing");
}

function isRelevant({ matched, outOf }: Hit): boolean {
  return matched >= (outOf > SHORT_MESSAGE_WORDS ? 2 : 1);
}
