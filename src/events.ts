import type { Address } from "./channel/account.js";
import type { Cancellations } from "./sessions/session.js";

/** What the parts of a bot tell each other, within a process and across them. Any of these may be missed. */
export type BotEvent =
  | { type: "outbox"; to: Address }
  | { type: "typing"; to: Address }
  | { type: "preview"; to: Address; id: string; kind: "answer" | "thinking"; markdown: string }
  | { type: "preview_ended"; to: Address }
  | { type: "cancel"; session: string; cancellations: Cancellations };
