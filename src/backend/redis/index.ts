import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { Logger } from "../../logging/logger.js";
import { MINUTE_MS } from "../../runtime/time.js";
import type { Broadcast } from "../backend.js";
import type { OpenedBackend, Use } from "../contents.js";
import { localBroadcast } from "../local-broadcast.js";
import { connect, unreachable } from "./connect.js";
import { redisContents } from "./contents.js";
import { announce } from "./presence.js";
import { bullQueue } from "./queue.js";
import { RedisStore } from "./store.js";
import { dropWhenSilent } from "./watchdog.js";

export interface RedisOptions {
  url: string;
  /** Starts every key, so that several bots can share one Redis. */
  prefix: string;
  log: Logger;
  use: Use;
}

export async function openRedis<Event>({ url, prefix, log, use }: RedisOptions): Promise<OpenedBackend<Event>> {
  const redis = await connect(url, log);
  const subscriber = redis.duplicate().on("error", () => {});
  const watchdogs = [redis, subscriber].map(dropWhenSilent);
  const disconnect = () => {
    for (const stop of watchdogs) stop();
    subscriber.disconnect();
    redis.disconnect();
  };

  // Channels, unlike keys, are common to all the databases of a server.
  const channelOf = (name: string) => `${prefix}:${name}:${redis.options.db}`;
  await announce(use, redis, subscriber, channelOf).catch((error) => {
    disconnect();
    throw unreachable(redis, error);
  });
  const queue = bullQueue(redis, prefix, log);

  return {
    store: new RedisStore(redis, prefix, refusalReporter(log)),
    contents: redisContents(redis, prefix),
    queue,
    broadcast: await redisBroadcast(redis, subscriber, channelOf("events")),
    shared: true,
    async close() {
      queue.disconnect();
      disconnect();
    },
  };
}

async function redisBroadcast<Event>(redis: Redis, subscriber: Redis, channel: string): Promise<Broadcast<Event>> {
  const local = localBroadcast<Event>();
  const self = randomUUID();

  subscriber.on("message", (_channel, message: string) => {
    if (!message.startsWith(self)) local.publish(JSON.parse(message.slice(self.length)));
  });
  await subscriber.subscribe(channel);

  return {
    subscribe: local.subscribe,
    publish(event) {
      local.publish(event);
      if (redis.status === "ready") redis.publish(channel, self + JSON.stringify(event)).catch(() => {});
    },
  };
}

function refusalReporter(log: Logger): (reason: string) => void {
  let lastRefusalMs = 0;
  return (reason) => {
    if (Date.now() - lastRefusalMs > MINUTE_MS) {
      log.error({ code: "redis_refuses" }, `Redis refuses writes (${reason}). Natter waits, and loses nothing.`);
    }
    lastRefusalMs = Date.now();
  };
}
