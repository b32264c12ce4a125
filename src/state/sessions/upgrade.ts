import { CLI } from "../../core/channel/account.js";
import { hasChatLog } from "../outbox/chat-log.js";
import type { ScheduledRun } from "../schedules/runs.js";
import type { InboxEntry, Origin, Work } from "./inbox.js";
import { CHAT, HEARTBEAT, JOB, type Policy, SCRIPT, WEB_CHAT } from "./policy.js";

/** Version 0.2.0 stored who had submitted an entry, and no policy. */
type OldEntry = Work &
  Omit<Origin, "policy"> & {
    policy?: undefined;
    scheduled?: ScheduledRun & { history: Policy["history"]; beat?: { lightContext: boolean } };
    unattended?: boolean;
  };

export type StoredEntry = InboxEntry | OldEntry;

export function upgradeEntry(stored: StoredEntry): InboxEntry {
  if (stored.policy) return stored;
  const { scheduled: _, unattended: __, ...entry } = stored;
  return { ...entry, policy: policyOf(stored) };
}

function policyOf({ scheduled, unattended, channelId, replyTo }: OldEntry): Policy {
  if (channelId === CLI) return SCRIPT;
  const chat = hasChatLog(replyTo) ? WEB_CHAT : CHAT;
  if (!scheduled) return unattended ? { ...chat, approver: "nobody" } : chat;

  return {
    ...(scheduled.cause === "heartbeat" ? HEARTBEAT : JOB),
    history: scheduled.history,
    files: scheduled.beat?.lightContext ? "checklist" : "all",
    isWatched: chat.isWatched,
    result: { to: "schedule", run: scheduled },
  };
}
