import type { Conversation } from "../../core/channel/messages.js";
import { hasMessage } from "../../state/sessions/inbox.js";
import { loadSession, type Session } from "../../state/sessions/session.js";
import { sessionIn } from "../../state/sessions/session-key.js";
import type { Store } from "../../storage/backend.js";
import type { AdmittedMessage, Outcome } from "../commands/command.js";
import type { Route } from "./routing.js";

/** A thread starts with the settings of its chat, and has its own from then on. A forum topic is a chat in itself. */
export async function withInheritedSettings(
  store: Store,
  session: Session,
  { route, conversation }: { route: Route; conversation: Conversation },
): Promise<Session> {
  if (session.exists || conversation.threadId === undefined || conversation.kind === "group") return session;
  return { ...session, overrides: { ...(await loadSession(store, route.peerKey)).overrides, ...session.overrides } };
}

/** Moves a message that needs the model to the thread that it opens. Anything else stays in its chat. */
export async function whereAnswered(
  request: AdmittedMessage,
  route: Route,
  { work }: Outcome,
): Promise<AdmittedMessage> {
  const { message, parts } = request;
  const needsModel = hasMessage(work) || work?.some(({ kind }) => kind === "edit");
  if (!message.answerIn || !needsModel) return request;

  const session = await loadSession(parts.store, sessionIn(route.peerKey, message.answerIn));
  return {
    ...request,
    message: { ...message, conversation: message.answerIn },
    session: { ...session, overrides: request.session.overrides },
  };
}
