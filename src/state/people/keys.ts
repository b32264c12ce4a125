import { DAY_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** Everyone who has written to the bot, in the order of their ids. */
export const peopleKey = declareKind({
  pattern: "people",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: (person) => ({ person }) },
});

/** The names that a person goes by, and the terms by which a search finds them. */
export const personKey = declareKind({
  pattern: "person:{person}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: { key: ({ person }) => ({ person }) },
});

/** Where a person has taken part. Each member is `[session, account, chat]` as JSON. */
export const sessionChatsKey = declareKind({
  pattern: "session-chats:{person}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { key: ({ person }) => ({ person }) },
});

/**
 * The keys of the short-lived records that a person or a session was given in one hour, as field names. SQLite rewrites
 * a whole record to add a field, so a list for a whole day would slow down each answer in a busy group.
 */
export const shortLivedKey = declareKind({
  pattern: "short-lived:{owner}:{hour}",
  shape: "record",
  owner: "person",
  lifetime: { ttlMs: 3 * DAY_MS },
  erase: { key: ({ owner }) => [{ person: owner }, { session: owner }] },
});

/** The entries that show an image from version 0.2.0, which had one file for all. Members are `[session, position]` as JSON. */
export const imageUsesKey = declareKind({
  pattern: "image-uses:{name}",
  shape: "index",
  owner: "conversation",
  lifetime: "permanent",
  erase: { member: (use) => ({ session: JSON.parse(use)[0] }) },
});

/** When a person was last erased, and what that left for review. `digest` is of their id. */
export const erasedKey = declareKind({
  pattern: "erased:{digest}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: { never: "It names nobody, and without it reading a thread would bring erased messages back." },
});

/** An erasure that has been asked for, or whose last pass is still to come. */
export const erasureKey = declareKind({
  pattern: "erasure:{id}",
  shape: "record",
  owner: "bot",
  lifetime: "until_done",
});

/** The ids of those erasures, the next one due first. */
export const erasuresKey = declareKind({ pattern: "erasures", shape: "index", owner: "bot", lifetime: "until_done" });

/** When old data was last looked for, so that one process at a time does that. */
export const retentionKey = declareKind({ pattern: "retention", shape: "record", owner: "bot", lifetime: "permanent" });
