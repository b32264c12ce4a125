import type { Redis } from "ioredis";
import { SECOND_MS } from "../../runtime/time.js";

// Counted in ticks and not by the clock, so that a process that was itself frozen does not blame the connection.
const PING_AFTER_TICKS = 2;
const DROP_AFTER_TICKS = 6;

/**
 * Drops a connection that has gone silent, so that the client makes a new one. TCP takes a quarter of an hour to notice
 * that a firewall has forgotten a connection, and a subscriber, which never writes, may not notice at all.
 */
export function dropWhenSilent(redis: Redis): () => void {
  let heard = { stream: redis.stream, bytes: 0 };
  let silentTicks = 0;

  const timer = setInterval(() => {
    const { stream, status } = redis;
    const isOpen = status === "ready" || status === "connect";
    silentTicks = isOpen && stream === heard.stream && stream.bytesRead === heard.bytes ? silentTicks + 1 : 0;
    heard = { stream, bytes: stream?.bytesRead };

    if (silentTicks === PING_AFTER_TICKS) redis.ping().catch(() => {});
    if (silentTicks === DROP_AFTER_TICKS) stream.destroy();
  }, SECOND_MS).unref();

  return () => clearInterval(timer);
}
