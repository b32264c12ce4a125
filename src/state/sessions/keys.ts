import { DAY_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** A session's settings, counters, fence and progress. */
export const sessionStateKey = declareKind({
  pattern: "session:{session}",
  shape: "record",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ session }) => ({ session }) },
});

export const transcriptKey = declareKind({
  pattern: "transcript:{session}",
  shape: "log",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ session }) => ({ session }) },
});

export const inboxKey = declareKind({
  pattern: "inbox:{session}",
  shape: "log",
  owner: "conversation",
  lifetime: "until_done",
  erase: { key: ({ session }) => ({ session }) },
});

/** The sessions of one channel account that have something in their inbox. */
export const pendingKey = declareKind({
  pattern: "pending:{account}",
  shape: "index",
  owner: "conversation",
  lifetime: "until_done",
  erase: { member: (session) => ({ session }) },
});

/** The session that a request for approval came from, for as long as it can be answered. */
export const approvalKey = declareKind({
  pattern: "approval:{id}",
  shape: "record",
  owner: "conversation",
  lifetime: "until_done",
  erase: { key: (_, { session = "" }) => ({ session }) },
});

/** The messages and the result of a turn, for whoever submitted it. */
export const resultKey = declareKind({
  pattern: "result:{session}:{id}",
  shape: "record",
  owner: "conversation",
  lifetime: { ttlMs: DAY_MS },
  erase: { key: ({ session }) => ({ session }) },
});

/** Every session, the most recently active first. */
export const sessionsKey = declareKind({
  pattern: "sessions",
  shape: "index",
  owner: "conversation",
  lifetime: "permanent",
  erase: { member: (session) => ({ session }) },
});

/** What format 1 searched in. Each member is `[key, name]` as JSON. The migration empties it. */
export const sessionNamesKey = declareKind({
  pattern: "session-names",
  shape: "index",
  owner: "conversation",
  lifetime: "permanent",
  erase: { member: (member) => ({ session: JSON.parse(member)[0] }) },
});

/** The name of its person or its group, and the terms by which a search finds it. */
export const sessionNameKey = declareKind({
  pattern: "session-name:{session}",
  shape: "record",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ session }) => ({ session }) },
});

/** The sessions in which a heartbeat, a job or a run has had a turn. */
export const automaticSessionsKey = declareKind({
  pattern: "automatic-sessions",
  shape: "index",
  owner: "conversation",
  lifetime: "permanent",
  erase: { member: (session) => ({ session }) },
});
