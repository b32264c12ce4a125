import { isDeepStrictEqual } from "node:util";
import { awaitedApprovals, isHeldUp } from "../../../state/sessions/approval.js";
import { addToInbox, type InboxEntry, readInbox, reorderInbox } from "../../../state/sessions/inbox.js";
import { revised } from "../../../state/sessions/revised.js";
import type { Session } from "../../../state/sessions/session.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import { partsOf, type Services } from "../../services.js";
import { unsentTexts } from "../closing/words.js";
import { FencedSession, Superseded } from "../fenced-session.js";
import { nextToolCall, repliesIn } from "../steps.js";

const WAITS = "Not run yet: it waits for approval. The system will make this call again, so do not repeat it.";

/**
 * Lets the rest of a group go past a parked turn. Resolves with `ready` if the head of the inbox can be taken up as it is.
 *
 * - A parked turn stays at the head until somebody else waits behind it. Then it is shelved: its open calls get results
 *   that say so, which keeps the history valid, and its message goes back in the inbox with those calls in `resumes`.
 * - While any turn is shelved, the inbox is sorted between turns: first what is not held up, and within that by age.
 * - A sort stores its messages as they now read, since a deletion may go past the message that it is about.
 * - Each of these steps is one commit under the fence, so a crash leaves every entry in the inbox exactly once.
 */
export async function makeWay(services: Services, session: Session): Promise<"ready" | "changed" | "wait"> {
  const { store } = services;
  const { key, progress } = session;
  const awaited = awaitedApprovals(session, store.now());
  const isParked = awaited.some((approval) => approval === progress.turn?.approval);
  if (!isParked && (progress.turn || !progress.shelved?.length)) return "ready";

  const entries = await readInbox(store, key);
  const [head] = entries;
  if (!head || entries.every((entry) => isHeldUp(entry, awaited))) return "wait";
  if (isParked) {
    await shelve(await FencedSession.open(partsOf(services), session, head));
    return "changed";
  }

  const rank = (entry: InboxEntry) => Number(isHeldUp(entry, awaited));
  const byAge = entries.toSorted((a, b) => a.acceptedAtMs - b.acceptedAtMs);
  const sorted = revised(byAge, 0).toSorted((a, b) => rank(a) - rank(b));
  if (isDeepStrictEqual(sorted, entries)) return "ready";
  // If a message has arrived meanwhile, nothing is stored, and the drain looks again.
  await store.commit(reorderInbox(session, sorted));
  return "changed";
}

function shelve(session: FencedSession): Promise<void> {
  const { key, head, progress, turnEntries } = session;
  const { turn, shelved = [] } = progress;
  const [reply, next] = [repliesIn(turnEntries).at(-1), nextToolCall(turnEntries)];
  // The head was read after the session, so another worker may have moved on in between.
  if (head.kind !== "message" || !turn?.approval || !reply || !next) throw new Superseded();

  const calls = reply.toolCalls.slice(reply.toolCalls.indexOf(next));
  const { approval, startedAtMs, trace, heardVoice, subAgents, fileCount, sawGuests, toConfirm } = turn;
  const checkpoint = { approval, startedAtMs, trace, heardVoice, subAgents, fileCount, sawGuests, toConfirm };
  const resumes = { model: reply.model, text: unsentTexts(session, undefined).join("\n\n").trim(), calls, checkpoint };
  const { attachments: _, bundleId: __, retries: ___, ...message } = head;

  return session.commit({
    append: calls.map(
      ({ id, name }): Entry => ({ type: "tool", callId: id, name, text: WAITS, failed: false, notRun: true }),
    ),
    progress: { shelved: [...shelved, approval] },
    changes: addToInbox(key, [{ ...message, resumes }]),
    finish: turn.entryCount,
  });
}
