import { isDeepStrictEqual } from "node:util";
import type { Deletion } from "natter/plugin-sdk";
import { conversationOf, type Identity, timeOf } from "./inbound.js";
import type { MessageEvent, SlackMessage } from "./payloads.js";

/** The message that an event brings, whether new or edited. `undefined` for a change that its author did not make. */
export function versionIn(event: MessageEvent): { message: SlackMessage; editedAtMs?: number } | undefined {
  // An edited mention comes as an `app_mention` again.
  if (event.subtype !== "message_changed")
    return { message: event, editedAtMs: event.edited && timeOf(event.edited.ts ?? 0) };

  // Slack also reports a link's preview and a new reply as changes. An app that updates its post leaves no `edited`.
  const { message, previous_message: before, ts = "" } = event;
  const written = ({ text, bot_id, blocks, attachments }: SlackMessage) => [text, bot_id && [blocks, attachments]];
  if (!message || (before && isDeepStrictEqual(written(message), written(before)))) return undefined;
  return { message, editedAtMs: timeOf(message.edited?.ts ?? ts) };
}

/** A deleted message that has replies stays as a tombstone. The bot's own, such as its drafts, are left out. */
export function deletionIn(event: MessageEvent, me: Identity): Deletion | undefined {
  const { channel, message, previous_message: before = {} } = event;
  const ts = message?.subtype === "tombstone" ? message.ts : event.deleted_ts;
  if (!ts || before.user === me.userId) return undefined;
  const conversation = conversationOf(channel, { ...before, ts }, me);
  return { conversation, messageIds: [ts], senderId: before.user ?? before.bot_id };
}
