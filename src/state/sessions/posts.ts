import { clip } from "../../base/text.js";
import type { InboxEntry, Origin } from "./inbox.js";

/** The history keeps this much of a post, and of a run's prompt. Later turns pay for all of it. */
export const MAX_REMEMBERED_CHARS = 8000;

export type PostEntry = Extract<InboxEntry, { kind: "post" }>;

/** The entry that takes a post into its chat's history. It sends nothing: the post itself goes in the outbox. */
export function postEntry(origin: Origin, text: string, isTrusted?: boolean): PostEntry {
  const policy = { ...origin.policy, result: undefined };
  return { ...origin, policy, kind: "post", text: clip(text, MAX_REMEMBERED_CHARS), isTrusted };
}
