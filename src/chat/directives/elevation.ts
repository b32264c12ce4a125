import type { Conversation } from "../../core/channel/messages.js";
import { isOwnersDirectChat } from "../../state/sessions/inbox.js";
import { elevated } from "./builtin.js";
import type { Settings } from "./settings.js";

/** Whether a conversation is offered `exec`, and any other tool that `/elevated` governs. */
export function isElevated(settings: Settings, sender: { isOwner: boolean }, conversation: Conversation): boolean {
  return isOwnersDirectChat(sender, conversation) && settings.get(elevated) !== "off";
}
