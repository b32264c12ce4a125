import { updatePerson } from "../../state/people/people.js";
import { updateDirectory } from "../../state/sessions/directory.js";
import type { Change, Store } from "../../storage/backend.js";
import type { AdmittedMessage } from "../commands/command.js";

/** Keeps a message's sender and session findable by what they are called now. Usually there is nothing to change. */
export async function noteNames(store: Store, request: AdmittedMessage, atMs: number): Promise<Change[]> {
  const { message, session, person } = request;
  const { sender, conversation, chat, native } = message;
  // A press or a slash command may name its sender in another way than their messages do.
  const own = native && session.exists ? {} : { name: sender.name || undefined, username: sender.username };
  const isDirect = conversation.kind === "direct";

  const ofSession = await updateDirectory(store, session, isDirect ? own : { name: chat?.name }, atMs);
  if (isDirect && session.exists && ofSession.length === 0) return [];
  return [...ofSession, ...(await updatePerson(store, person, own))];
}
