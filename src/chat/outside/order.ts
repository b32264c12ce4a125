import { createHash, randomUUID } from "node:crypto";
import { NatterError } from "../../base/errors.js";
import { en } from "../../base/texts/en.js";
import { MAX_MESSAGE_CHARS } from "../../core/channel/limits.js";
import { runSpaceName } from "../../state/files/paths.js";
import { markSeen } from "../../state/intake/marks.js";
import { countTurnReplies } from "../../state/outbox/outbox.js";
import { updateDirectory } from "../../state/sessions/directory.js";
import { inboxLength, type MessageEntry } from "../../state/sessions/inbox.js";
import type { Policy } from "../../state/sessions/policy.js";
import { loadSession, seedOverrides, touchSession } from "../../state/sessions/session.js";
import type { Change, Guard } from "../../storage/backend.js";
import { asMessage } from "../access/recipients.js";
import { settingsOf } from "../directives/settings.js";
import { routeMessage } from "../intake/routing.js";
import { withInheritedSettings } from "../intake/threads.js";
import type { Parts, Snapshot } from "../services.js";
import { entryFor } from "../submit.js";
import { findTarget, type Target } from "./target.js";

export type OutsideParts = Snapshot & Pick<Parts, "store" | "queue" | "broadcast" | "registry">;

/** What a send and a run have in common. */
export interface Order extends Target {
  /** Who is speaking: a hook, or the program. It stands in for a person. */
  caller: string;
  idempotencyKey?: string;
  /** The order is refused once its chat has this many messages to answer, or to send. */
  maxWaiting?: number;
}

/** A model or a platform is taking a chat's messages more slowly than they come. */
export class Backlog extends Error {}

/** An order whose chat has been found. Nothing is stored until its guards and changes are submitted. */
export interface PlacedOrder {
  session: string;
  /** The same for each repeat of the order. */
  id: string;
  /** They fail for a repeat. */
  guards: Guard[];
  changes: Change[];
  /** An entry with nobody's rights and none of the chat's settings, which its people could have chosen. */
  entry(text: string, policy: Policy): MessageEntry;
}

export async function placeOrder(parts: OutsideParts, kind: "send" | "run", order: Order): Promise<PlacedOrder> {
  const { store } = parts;
  const { caller, idempotencyKey, maxWaiting } = order;
  if (idempotencyKey === "") refuse("The idempotency key is empty.");
  const chat = await findTarget(parts, order);
  const { account, replyTo } = chat;
  const { conversation } = replyTo;
  const route = routeMessage(parts, account, asMessage(chat));
  if (maxWaiting !== undefined) {
    const waiting = await Promise.all([inboxLength(store, route.session), countTurnReplies(store, replyTo)]);
    if (Math.max(...waiting) >= maxWaiting) throw new Backlog();
  }
  const session = await withInheritedSettings(store, await loadSession(store, route.session), { route, conversation });

  // Without the agent, so that a repeat is still known after the chat was bound to another.
  const identity = [kind, caller, order.to, order.thread, idempotencyKey];
  const id = idempotencyKey ? createHash("sha256").update(JSON.stringify(identity)).digest("hex") : randomUUID();
  const marks = idempotencyKey ? [markSeen(account.key, { ...asMessage(chat), deliveryId: id })] : [];
  const acceptedAtMs = store.now();

  const speaker = { ...chat, person: caller, sender: { id: caller, name: caller } };
  const settings = settingsOf(parts, { agentId: route.agent.id, channelId: account.channelId, overrides: {}, replyTo });
  const space = runSpaceName(route.peerKey);
  return {
    session: session.key,
    id,
    guards: marks.map(({ guard }) => guard),
    changes: [
      ...marks.map(({ change }) => change),
      ...touchSession(session.key, acceptedAtMs),
      ...(await updateDirectory(store, session, {}, acceptedAtMs)),
      ...seedOverrides(session),
    ],
    entry: (text, policy) =>
      entryFor(speaker, session, settings, { text, policy, acceptedAtMs, space, isOwner: false }),
  };
}

export function checkLength(text: string): void {
  if (text.length > MAX_MESSAGE_CHARS) refuse(en.session.tooLong(MAX_MESSAGE_CHARS));
}

export function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_params" });
}
