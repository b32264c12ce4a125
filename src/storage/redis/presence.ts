import type { Redis } from "ioredis";
import { NatterError } from "../../base/errors.js";
import type { Use } from "../contents.js";

/**
 * Keeps bots and rewrites apart. Each shows itself by a subscription, which ends with its process, and only then looks
 * for the others, so two that start together cannot miss each other.
 */
export async function announce(use: Use, redis: Redis, subscriber: Redis, channelOf: (use: Use) => string) {
  if (use === "inspect") return;
  await subscriber.subscribe(channelOf(use));
  const [, bots, , rewrites] = await redis.pubsub("NUMSUB", channelOf("run"), channelOf("rewrite"));

  if (Number(rewrites) > (use === "rewrite" ? 1 : 0)) {
    const message = "`natter migrate` or `natter restore` is at work on this Redis. Wait for it to end.";
    throw new NatterError(message, { code: "state_locked", retryable: true });
  }
  if (use === "rewrite" && Number(bots) > 0) {
    const message = `Natter is running on this Redis (processes: ${bots}). Stop all of them first.`;
    throw new NatterError(message, { code: "state_locked" });
  }
}
