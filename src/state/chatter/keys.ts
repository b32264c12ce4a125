import { DAY_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** The latest messages in a group or a thread that were not for the bot, each in a field named by its id. */
export const chatterKey = declareKind({
  pattern: "chatter:{account}:{chat}:{thread}",
  shape: "record",
  owner: "conversation",
  lifetime: { ttlMs: DAY_MS },
  erase: { field: (_id, line, { account, chat }) => [{ person: JSON.parse(line).person }, { account, chat }] },
});

/**
 * The chatter records that a person wrote in on one day, as field names. It lasts two days, because a message that is
 * nearly a day old stays when another one renews its record.
 */
export const chatterOfKey = declareKind({
  pattern: "chatter-of:{person}:{day}",
  shape: "record",
  owner: "person",
  lifetime: { ttlMs: 2 * DAY_MS },
  erase: { key: ({ person }) => ({ person }) },
});

/** For each message of the chatter that a session has been given, the position of the transcript entry that holds it. */
export const chatterGivenKey = declareKind({
  pattern: "chatter-given:{session}",
  shape: "record",
  owner: "conversation",
  lifetime: { ttlMs: DAY_MS },
  erase: { key: ({ session }) => ({ session }) },
});

/** The sessions whose transcripts hold a person's words inside somebody else's message: heard, quoted or forwarded. */
export const heardInKey = declareKind({
  pattern: "heard-in:{person}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: (session, { person }) => [{ person }, { session }] },
});
