import { DAY_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

const WHY_CURSORS_STAY = "It holds only ids, and without it catching up would fetch erased messages again.";

/** The last message that was accepted or ignored in a chat or a thread. */
export const cursorKey = declareKind({
  pattern: "cursor:{account}:{conversation}",
  shape: "record",
  owner: "conversation",
  lifetime: { ttlMs: 90 * DAY_MS },
  erase: { never: WHY_CURSORS_STAY },
});

/** The conversations in which a message was accepted, latest first. One leaves once its cursor has expired. */
export const cursorsKey = declareKind({
  pattern: "cursors:{account}",
  shape: "index",
  owner: "conversation",
  lifetime: "permanent",
  erase: { never: WHY_CURSORS_STAY },
});

/** Since when an account has kept cursors. */
export const cursorsKeptKey = declareKind({
  pattern: "cursors-kept:{account}",
  shape: "record",
  owner: "bot",
  lifetime: "permanent",
});
