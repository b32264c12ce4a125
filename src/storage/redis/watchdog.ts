import type { Redis } from "ioredis";
import { SECOND_MS } from "../../base/time.js";

// Counted in ticks and not by the clock, so that a process that was itself frozen does not blame the connection.
const PING_AFTER_TICKS = 2;
const DROP_AFTER_TICKS = 6;
// Redis says nothing until a command has arrived whole. Dropped half-way, a large one would start over for ever.
const SLOWEST_BYTES_PER_TICK = 250_000;

/**
 * Drops a connection that has gone silent, so that the client makes a new one. TCP takes a quarter of an hour to notice
 * that a firewall has forgotten a connection, and a subscriber, which never writes, may not notice at all.
 */
export function dropWhenSilent(redis: Redis): () => void {
  let heard = { stream: redis.stream, bytes: 0 };
  let silentTicks = 0;
  let largestBacklog = 0;

  const timer = setInterval(() => {
    const { stream, status } = redis;
    const isOpen = status === "ready" || status === "connect";
    const isSilent = isOpen && stream === heard.stream && stream.bytesRead === heard.bytes;
    heard = { stream, bytes: stream?.bytesRead };
    silentTicks = isSilent ? silentTicks + 1 : 0;
    largestBacklog = isSilent ? Math.max(largestBacklog, stream.writableLength) : 0;

    if (silentTicks === PING_AFTER_TICKS) redis.ping().catch(() => {});
    if (silentTicks >= DROP_AFTER_TICKS + largestBacklog / SLOWEST_BYTES_PER_TICK) stream.destroy();
  }, SECOND_MS).unref();

  return () => clearInterval(timer);
}
