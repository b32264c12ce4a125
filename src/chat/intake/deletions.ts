import { type Account, personId } from "../../core/channel/account.js";
import { type Deletion, placeOf } from "../../core/channel/messages.js";
import { readCursor } from "../../state/channels/cursors.js";
import { sessionsThatHeard } from "../../state/chatter/authors.js";
import type { Origin } from "../../state/sessions/inbox.js";
import { CHAT } from "../../state/sessions/policy.js";
import { loadSession, markRevised } from "../../state/sessions/session.js";
import type { Store } from "../../storage/backend.js";
import type { Parts } from "../services.js";
import { submit } from "../submit.js";
import { type Route, sessionsAround } from "./routing.js";

type Needs = Pick<Parts, "store" | "queue" | "broadcast">;

const MAX_OTHER_THREADS = 50;

/** A direct session goes by its person, whom the platform may not name when it tells of a deletion. */
export async function senderOfDeleted(store: Store, account: Account, deletion: Deletion): Promise<string | undefined> {
  const { senderId, conversation } = deletion;
  if (senderId !== undefined || conversation.kind !== "direct") return senderId;
  return (await readCursor(store, account.key, placeOf(conversation)))?.personId;
}

/** Has every session that may have seen the messages hide them. It makes no session, so a closed chat leaves nothing. */
export async function hideDeleted(parts: Needs, account: Account, route: Route, deletion: Deletion): Promise<void> {
  const { store } = parts;
  const { conversation, messageIds, senderId } = deletion;
  const person = personId(account.channelId, senderId ?? "unknown");
  // Each thread that a question opens is given the chat's recent messages.
  const heardIn = senderId && conversation.threadId === undefined ? await sessionsThatHeard(store, person) : [];
  const threads = heardIn.filter((key) => key.startsWith(`${route.peerKey}:`)).slice(-MAX_OTHER_THREADS);
  const keys = new Set([...sessionsAround(route, conversation, messageIds), ...threads]);

  const sessions = await Promise.all([...keys].map((key) => loadSession(store, key)));
  for (const { key, stops, interrupts } of sessions.filter(({ exists }) => exists)) {
    const origin: Origin = {
      stops,
      interrupts,
      acceptedAtMs: store.now(),
      agentId: route.agent.id,
      channelId: account.channelId,
      replyTo: { account: account.key, conversation },
      messageId: "",
      person,
      isOwner: false,
      space: "",
      locale: "en",
      canPreview: false,
      overrides: {},
      revisions: {},
      policy: CHAT,
    };
    await hideInSession(parts, key, origin, messageIds);
  }
}

/** A message that is still waiting gets no turn, and one that has had its turn leaves the model's view. */
export async function hideInSession(parts: Needs, session: string, origin: Origin, messageIds: string[]) {
  const acceptedAtMs = parts.store.now();
  const entries = [{ ...origin, kind: "hide", messageIds, acceptedAtMs } as const];
  await submit(parts, { session, entries, changes: [markRevised(session, acceptedAtMs)] });
}
