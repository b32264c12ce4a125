import type { Conversation } from "../channel/messages.js";
import { NOBODY } from "../schedule/plan.js";
import { isOwnersDirectChat, type Origin } from "../sessions/inbox.js";
import { elevated } from "./builtin.js";
import type { Settings } from "./settings.js";

/** Whether a conversation is offered `exec`, and any other tool that `/elevated` governs. */
export function isElevated(
  settings: Settings,
  { space, person }: Pick<Origin, "space" | "person">,
  conversation: Conversation,
): boolean {
  // A heartbeat that reports to someone else works in the workspace too, on nobody's behalf.
  return isOwnersDirectChat(space, conversation) && person !== NOBODY && settings.get(elevated) !== "off";
}
