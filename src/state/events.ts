import type { Address } from "../core/channel/account.js";
import type { FailureKind } from "../core/provider/failure.js";
import type { Cancellations } from "./sessions/session.js";

/** What the parts of a bot tell each other, within a process and across them. Any of these may be missed. */
export type BotEvent =
  | { type: "outbox"; to: Address }
  | { type: "typing"; to: Address }
  /** With `isTool`, its last paragraph says what a tool is doing. */
  | { type: "preview"; to: Address; id: string; kind: "answer" | "thinking"; markdown: string; isTool?: true }
  /** With `isLast`, the turn is over and will show no other. */
  | { type: "preview_ended"; to: Address; isLast?: true }
  /** Its overrides have changed, or in a web chat, a turn has been asked for or has ended. */
  | { type: "session"; session: string }
  /** A process needs this machine's port for its webhooks. */
  | { type: "port_wanted"; hostAndPort: string }
  /** A provider is refusing a key's calls. `key` is a name for it, and no secret. */
  | { type: "key_paused"; key: string; kind: FailureKind; retryAfterMs?: number }
  /** A message has arrived that is a further part of the one before it. */
  | { type: "continued"; session: string }
  /** A person has been banned, so any turn of theirs in the session is to end. */
  | { type: "dropped"; session: string; person: string }
  /** Somebody has asked to be erased. */
  | { type: "erasure" }
  /** An erasure has taken the session's fence, so a turn that is running there can store nothing more. */
  | { type: "fence_taken"; session: string }
  | { type: "cancel"; session: string; cancellations: Cancellations };
