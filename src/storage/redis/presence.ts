import type { Redis } from "ioredis";
import { NatterError } from "../../base/errors.js";
import type { Use } from "../contents.js";
import { FORMAT_VERSION } from "../format.js";

/** Bots of every version subscribe to `run`, and those that write this format subscribe to this as well. */
const RUN_THIS_FORMAT = `run-format-${FORMAT_VERSION}`;
/** A conversion shows as a rewrite, so that no older bot starts. This tells the bots of this version that they may. */
const CONVERT = "convert";

/**
 * Keeps bots and rewrites apart. Each shows itself by a subscription, which ends with its process, and only then looks
 * for the others, so two that start together cannot miss each other.
 */
export function presenceOn(redis: Redis, subscriber: Redis, channelOf: (name: string) => string) {
  async function countProcesses() {
    const reply = await redis.pubsub("NUMSUB", ...["run", RUN_THIS_FORMAT, "rewrite", CONVERT].map(channelOf));
    const [, bots = 0, , currentBots = 0, , rewrites = 0, , conversions = 0] = reply.map(Number);
    return { bots, olderBots: bots - currentBots, rewrites: rewrites - conversions };
  }

  return {
    async announce(use: Use): Promise<void> {
      if (use === "inspect") return;
      await subscriber.subscribe(...(use === "run" ? [use, RUN_THIS_FORMAT] : [use]).map(channelOf));
      const { bots, rewrites } = await countProcesses();

      if (rewrites > (use === "rewrite" ? 1 : 0)) {
        const message = "`natter migrate` or `natter restore` is at work on this Redis. Wait for it to end.";
        throw new NatterError(message, { code: "state_locked", retryable: true });
      }
      if (use === "rewrite" && bots > 0) {
        const message = `Natter is running on this Redis (processes: ${bots}). Stop all of them first.`;
        throw new NatterError(message, { code: "state_locked" });
      }
    },

    async withoutOlderBots(convert: () => Promise<void>): Promise<void> {
      const channels = ["rewrite", CONVERT].map(channelOf);
      await subscriber.subscribe(...channels);
      try {
        const { olderBots } = await countProcesses();
        if (olderBots > 0) {
          throw new NatterError(
            `An older Natter is running on this Redis (processes: ${olderBots}), and would go on writing in the old format. ` +
              "Stop all of them first; the data was not changed.",
            { code: "state_locked" },
          );
        }
        await convert();
      } finally {
        await subscriber.unsubscribe(...channels);
      }
    },
  };
}
