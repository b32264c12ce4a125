import { DAY_MS, MINUTE_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** The people who have been banned, the latest first. The bans themselves are in each one's pairing record. */
export const bannedKey = declareKind({
  pattern: "banned",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { never: "It holds only ids, and erasing a person must not hide their ban." },
});

/** When a sender's latest turns were asked for, and when they were told to slow down. */
export const recentTurnsKey = declareKind({
  pattern: "recent-turns:{person}",
  shape: "record",
  owner: "person",
  lifetime: { ttlMs: MINUTE_MS },
  erase: { key: ({ person }) => ({ person }) },
});

/** A sender has been told in this chat that a budget is spent. */
export const toldSpentKey = declareKind({
  pattern: "told-spent:{person}:{account}:{chat}",
  shape: "record",
  owner: "person",
  lifetime: { ttlMs: DAY_MS },
  erase: { key: ({ person, account, chat }) => [{ person }, { account, chat }] },
});
