// What the gateway and its client must agree on. Browsers load this file, so it imports nothing.

/** The largest attachment, in base64, and its message. */
export const MAX_FRAME_BYTES = 28 << 20;
export const MAX_OPEN_REQUESTS = 64;
export const MAX_FOLLOWED_CHATS = 64;
export const MAX_PAGE_LENGTH = 200;
/** Well under what a client may leave unread, or a page of long messages could never be read. */
export const MAX_PAGE_CHARS = 2_000_000;
/** What one call of `chat.file` gives. */
export const FILE_CHUNK_BYTES = 1 << 20;
export const TICK_MS = 15_000;

export const CLOSE_CODES = { goingAway: 1001, policyViolation: 1008, tooBig: 1009 };
export const MAX_TITLE_CHARS = 80;
