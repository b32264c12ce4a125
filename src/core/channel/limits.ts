// The web app loads this file, so it imports nothing.

/** For one message. A turn reads no more than this from any channel. */
export const MAX_ATTACHMENTS = 10;

/** Five times the longest that a platform carries. */
export const MAX_MESSAGE_CHARS = 200_000;
