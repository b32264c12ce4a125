import type { Message } from "../../core/provider/provider.js";

/**
 * Bedrock's limit, which a gateway may route to. Anthropic takes 100, but past 20 only smaller ones, and 100 photos
 * are more than the 32 MB that it allows a request.
 */
const MAX_IMAGES = 20;
/** Images are dropped in blocks, as each drop invalidates the provider's cache from that image on. */
const DROPPED_AT_ONCE = 10;
/** About what Claude charges for a photo. Most others charge less. */
export const TOKENS_PER_IMAGE = 1600;
const LEFT_OUT = "[An image was here, but it was left out to make room for newer ones.]";

const countIn = (message: Message) => (message.role === "assistant" ? 0 : (message.images?.length ?? 0));

function countImages(messages: readonly Message[]): { sent: number; dropped: number } {
  const total = messages.reduce((sum, message) => sum + countIn(message), 0);
  if (total <= MAX_IMAGES) return { sent: total, dropped: 0 };

  const inBlocks = Math.ceil((total - MAX_IMAGES) / DROPPED_AT_ONCE) * DROPPED_AT_ONCE;
  // Rounding up to a block must not cost the latest message any of its own.
  const latest = messages.map(countIn).findLast((count) => count > 0) ?? 0;
  const sent = Math.max(total - inBlocks, Math.min(latest, MAX_IMAGES));
  return { sent, dropped: total - sent };
}

/** Keeps the newest images that a request can hold, and leaves a line in place of each older one. */
export function withNewestImages(messages: readonly Message[]): readonly Message[] {
  let { dropped: left } = countImages(messages);
  if (left === 0) return messages;

  return messages.map((message) => {
    const count = Math.min(left, countIn(message));
    if (count === 0 || message.role === "assistant") return message;
    left -= count;
    return { ...message, text: message.text + `\n${LEFT_OUT}`.repeat(count), images: message.images?.slice(count) };
  });
}

/** The tokens of the images that would be sent, without those that are dropped. */
export function estimateImageTokens(messages: readonly Message[]): number {
  return countImages(messages).sent * TOKENS_PER_IMAGE;
}
