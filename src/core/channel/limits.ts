// The web app loads this file, so it imports nothing.

/** For one message. A turn reads no more than this from any channel. */
export const MAX_ATTACHMENTS = 10;
