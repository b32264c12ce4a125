import { declareKind } from "../kinds.js";

/** One sender's part of a session's spend. */
export const sessionSpendKey = declareKind({
  pattern: "spend:session:{session}:{sender}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: { key: ({ session, sender }) => [{ session }, { person: sender }] },
});

/** One sender's spend on a day. The sender `*` has everyone's. */
export const daySpendKey = declareKind({
  pattern: "spend:day:{date}:{sender}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: { key: ({ sender }) => ({ person: sender }) },
});

const ADDED_UP = "Every usage report adds up the lines, so `eraseSpend` moves them to a line with no name.";

/** `line` is `[model, agent, sender, cause, group]` as JSON. Version 0.2.0 stored no group. */
export const spendLineKey = declareKind({
  pattern: "spend:line:{date}:{line}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: { never: ADDED_UP },
});

/** The lines that a day has. */
export const spendLinesKey = declareKind({
  pattern: "spend:lines:{date}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { never: ADDED_UP },
});

/** The lines that a sender has. Each member is `[date, line]` as JSON. */
export const spendOfKey = declareKind({
  pattern: "spend:of:{sender}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { key: ({ sender }) => ({ person: sender }) },
});
