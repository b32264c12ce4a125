import { SECOND_MS } from "../../base/time.js";
import { checkRate } from "../../state/moderation/limits.js";
import { callsModel, hasMessage, type Work } from "../../state/sessions/inbox.js";
import { isPaused } from "../../state/sessions/session.js";
import type { AdmittedMessage, Outcome } from "../commands/command.js";

/** Takes the turn out of an outcome if the conversation is paused, or if its sender is over their rate limit. */
export async function restrain(request: AdmittedMessage, outcome: Outcome): Promise<Outcome> {
  if (!callsModel(outcome.work)) return outcome;
  const { parts, session } = request;
  if (!isPaused(session, parts.store.now())) return withinRate(request, outcome);
  return { ...outcome, work: outcome.work?.map(onlyToBeRemembered) };
}

/** In a paused group, a question that would have opened a thread opens none. Later threads know it as chatter. */
export function isOnlyChatter({ parts, session, message }: AdmittedMessage, { work }: Outcome): boolean {
  const opensThread = message.answerIn !== undefined && message.conversation.kind !== "direct";
  return opensThread && hasMessage(work) && isPaused(session, parts.store.now());
}

/** Its files are named, and not fetched. */
function onlyToBeRemembered(work: Work): Work {
  if (work.kind !== "message") return work;
  const files = (work.attachments ?? []).map(({ name, mediaType }) => `(a file: ${name ?? mediaType ?? "unnamed"})`);
  return { ...work, text: [work.text, ...files].filter(Boolean).join("\n"), attachments: [], whilePaused: true };
}

async function withinRate(request: AdmittedMessage, outcome: Outcome): Promise<Outcome> {
  const { parts, rights, person, message, texts } = request;
  const { guests, members, owners } = parts.config.rateLimit;
  // On an account that is open to anyone, a stranger may be authorized for their own direct chat.
  const limit = rights.isOwner ? owners : rights.isAuthorized && !rights.isStranger ? members : guests;
  if (!limit) return outcome;

  // By when it was sent, so that what piled up while the bot was down is not taken for a flood.
  const atMs = Math.min(message.editedAtMs ?? message.sentAtMs ?? Number.POSITIVE_INFINITY, parts.store.now());
  // An album is answered in one turn, and so are the parts of a long text, and messages that were forwarded together.
  const isPart = message.forwarded || message.cut !== undefined;
  const act = message.bundleId ?? (isPart ? `parts-${Math.floor(atMs / SECOND_MS)}` : message.id);
  const { verdict, changes } = await checkRate(parts.store, person, {
    chat: message.conversation.id,
    act,
    atMs,
    limit,
  });
  if (verdict === "allow") return { ...outcome, changes: [...(outcome.changes ?? []), ...changes] };
  return { reply: verdict === "tell" ? texts.moderation.slowDown(limit) : undefined, changes };
}
