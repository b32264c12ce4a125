import { isIP } from "node:net";
import { Redis, type RedisOptions } from "ioredis";
import { codeOf, messageOf, NatterError } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { SECOND_MS } from "../../base/time.js";
import { checkSettings, type Requirements } from "./settings.js";
import { dropWhenSilent } from "./watchdog.js";

export interface Connections {
  redis: Redis;
  subscriber: Redis;
  /** Calls `listener` each time that Redis answers again after an outage. */
  onBack(listener: () => void): void;
  disconnect(): void;
}

/** Connects once, or says why it cannot. From then on the clients reconnect for ever, and commands wait for them. */
export async function connect(url: string, log: Logger, requirements: Requirements): Promise<Connections> {
  let isLeavingReplica = false;
  // Not with `lazyConnect`: BullMQ copies these options, and a lazy worker whose first attempt fails never takes a job.
  const redis = new Redis(url, {
    ...optionsFor(new URL(url)),
    maxRetriesPerRequest: null,
    retryStrategy: (attempt) => Math.min(attempt * 100, SECOND_MS),
    // So that a Redis that is loading its data is not taken for a silent one.
    maxLoadingRetryTime: SECOND_MS,
    // A failover leaves connections open to what is now a replica. A new one reaches the new primary.
    reconnectOnError({ message }) {
      if (!/^(READONLY|MASTERDOWN)\b/.test(message)) return false;
      isLeavingReplica = true;
      if (subscriber.status === "ready") subscriber.disconnect(true);
      return true;
    },
  });
  const subscriber: Redis = redis.duplicate().on("error", () => {});
  const watchdogs = [redis, subscriber].map(dropWhenSilent);
  const disconnect = () => {
    for (const stop of watchdogs) stop();
    subscriber.disconnect();
    redis.disconnect();
  };

  try {
    await firstAttempt(redis);
    await checkSettings(redis, log, requirements);
  } catch (cause) {
    disconnect();
    throw unreachable(redis, cause);
  }

  let isDown = false;
  redis.on("reconnecting", () => {
    if (!isDown && !isLeavingReplica) {
      log.error({ code: "redis_down" }, `Lost Redis at ${addressOf(redis)}. Natter waits for it.`);
      isDown = true;
    }
    isLeavingReplica = false;
  });
  const onBack = (listener: () => void) =>
    redis.on("ready", () => {
      if (isDown) listener();
      isDown = false;
    });
  return { redis, subscriber, onBack, disconnect };
}

export function unreachable(redis: Redis, cause: unknown): NatterError {
  if (cause instanceof NatterError) return cause;
  if (messageOf(cause).startsWith("NOPERM")) {
    const message = `Redis denies this user something that Natter needs (${messageOf(cause)}), so give it that right.`;
    return new NatterError(message, { code: "redis_forbids", cause });
  }
  return new NatterError(
    `Cannot use Redis at ${addressOf(redis)} (${codeOf(cause) ?? messageOf(cause)}). Start it, or correct REDIS_URL.`,
    { code: "redis_unreachable", retryable: true, cause },
  );
}

const addressOf = ({ options }: Redis) => `${options.host}:${options.port}`;

/** What ioredis does not take from a URL by itself. Throws for one that it would misread. */
function optionsFor({ protocol, username, password, hostname, pathname }: URL): Pick<RedisOptions, "tls"> {
  const refuse = (fault: string) => new NatterError(`The Redis URL ${fault}.`, { code: "bad_redis_url" });
  if (!/^(\/\d*)?\/?$/.test(pathname)) throw refuse("must end with the port, or with a database's number, as in /2");
  if (!canDecode(`${username}:${password}`)) throw refuse("has a % in its credentials. Write it as %25");

  // Node sends no server name unless it is given one, and a host that serves many databases routes by it.
  const isName = !isIP(hostname.replace(/^\[|\]$/g, ""));
  return protocol === "rediss:" && isName ? { tls: { servername: hostname } } : {};
}

function canDecode(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

function firstAttempt(redis: Redis): Promise<void> {
  return new Promise((resolve, reject) => {
    // The listener for errors stays, or ioredis would print each later one.
    redis.on("error", reject).once("ready", resolve);
    redis.once("close", () => reject(new Error("it gave no answer")));
  });
}
