import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { Logger } from "../../base/logging/logger.js";
import type { Broadcast } from "../backend.js";
import type { OpenedBackend, Use } from "../contents.js";
import { localBroadcast } from "../local-broadcast.js";
import { RedisClock } from "./clock.js";
import { connect, unreachable } from "./connect.js";
import { redisContents } from "./contents.js";
import { Continuity } from "./continuity.js";
import { presenceOn } from "./presence.js";
import { bullQueue } from "./queue.js";
import { Refusals } from "./refusals.js";
import { redisReplacement } from "./replace.js";
import { RedisStore } from "./store.js";

export interface RedisOptions {
  url: string;
  /** Starts every key, so that several bots can share one Redis. */
  prefix: string;
  log: Logger;
  use: Use;
  needsAppendOnly: boolean;
}

export async function openRedis<Event>(options: RedisOptions): Promise<OpenedBackend<Event>> {
  const { url, prefix, log, use } = options;
  const { redis, subscriber, onBack, disconnect } = await connect(url, log, options);

  // Channels, unlike keys, are common to all the databases of a server.
  const channelOf = (name: string) => `${prefix}:${name}:${redis.options.db}`;
  const { announce, withoutOlderBots } = presenceOn(redis, subscriber, channelOf);
  const clock = new RedisClock(redis);
  let broadcast: Broadcast<Event>;
  try {
    await announce(use);
    broadcast = await redisBroadcast(redis, subscriber, channelOf("events"));
    await clock.start();
  } catch (error) {
    disconnect();
    throw unreachable(redis, error);
  }
  const refusals = new Refusals(log);
  const queue = bullQueue(redis, prefix, { log, refusals, clock });
  const continuity = new Continuity(redis, prefix, refusals);
  onBack(() =>
    continuity.check().then(
      () => log.info("Redis is back; carrying on."),
      () => {},
    ),
  );

  return {
    store: new RedisStore(redis, prefix, { refusals, clock, continuity, log }),
    contents: { ...redisContents(redis, prefix), ...redisReplacement(redis, prefix, clock) },
    continuity,
    withoutOlderBots,
    queue,
    broadcast,
    shared: true,
    async close() {
      clock.stop();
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
