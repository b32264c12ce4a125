import { DAY_MS } from "../../base/time.js";
import { declareKind, splitKey } from "../kinds.js";

const RATED_WITHIN_MS = 30 * DAY_MS;

/** The transcript entry that a sent message shows, for as long as it can be rated. */
export const sentAnswerKey = declareKind({
  pattern: "sent-answer:{account}:{chat}:{message}",
  shape: "record",
  owner: "conversation",
  lifetime: { ttlMs: RATED_WITHIN_MS },
  erase: { key: (_, { answer = "" }) => ({ session: JSON.parse(answer).session }) },
});

/** The keys of those records, as field names, for the answers that a session sent in one period of their lifetime's length. */
export const sentAnswersKey = declareKind({
  pattern: "sent-answers:{session}:{period}",
  shape: "record",
  owner: "conversation",
  lifetime: { ttlMs: RATED_WITHIN_MS },
  erase: { key: ({ session }) => ({ session }) },
});

/** The ratings of a session's answers. A field is named by the answer's position and the person who rated it. */
export const ratingsKey = declareKind({
  pattern: "ratings:{session}",
  shape: "record",
  owner: "conversation",
  lifetime: "permanent",
  erase: { field: (name, _value, { session }) => [{ session }, { person: splitKey(name)[1] ?? "" }] },
});

/** The sessions that have had ratings, the most recently rated first. */
export const ratedSessionsKey = declareKind({
  pattern: "rated-sessions",
  shape: "index",
  owner: "conversation",
  lifetime: "permanent",
  erase: { member: (session) => ({ session }) },
});

/** The sessions in which a person has rated an answer. */
export const ratedByKey = declareKind({
  pattern: "rated-by:{person}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: (session, { person }) => [{ person }, { session }] },
});
