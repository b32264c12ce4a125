import { randomUUID } from "node:crypto";
import { postInHistory } from "../../../agent/context/turn-note.js";
import { leading, readInbox, removeFromInbox } from "../../../state/sessions/inbox.js";
import { fenceIs, type Session, saveProgress } from "../../../state/sessions/session.js";
import { appendToTranscript } from "../../../state/sessions/transcript.js";
import type { Services } from "../../services.js";
import { Superseded } from "../fenced-session.js";

const MAX_FILED_AT_ONCE = 200;

/**
 * Moves the posts at the head of an inbox into the transcript. It commits under the session's fence, as a turn does, but
 * opens no `FencedSession`, which would read the whole history for each post.
 */
export async function filePosts(
  { store, broadcast }: Pick<Services, "store" | "broadcast">,
  { key, fence, progress }: Session,
): Promise<void> {
  const waiting = await readInbox(store, key, { limit: MAX_FILED_AT_ONCE });
  const posts = leading(waiting, ({ kind }) => kind === "post").filter((entry) => entry.kind === "post");
  const [first] = posts;
  const isStored =
    first &&
    (await store.commit({
      guards: [fenceIs(key, fence)],
      changes: [
        saveProgress(key, randomUUID(), progress),
        appendToTranscript(key, posts.map(postInHistory), store.now()),
        ...removeFromInbox(key, first.replyTo.account, posts.length),
      ],
    }));
  if (!isStored) throw new Superseded();
  if (first.policy.isWatched) broadcast.publish({ type: "session", session: key });
}
