import { Redis } from "ioredis";
import { codeOf, messageOf, NatterError } from "../../errors.js";
import type { Logger } from "../../logging/logger.js";

const MIN_MAJOR_VERSION = 7;
const MAX_RECONNECT_DELAY_MS = 1000;

/** Connects once, or says why it cannot. From then on the client reconnects for ever, and commands wait for it. */
export async function connect(url: string, log: Logger): Promise<Redis> {
  const redis = new Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: (attempt) => Math.min(attempt * 100, MAX_RECONNECT_DELAY_MS),
  });

  try {
    await new Promise((resolve, reject) => redis.on("error", reject).connect().then(resolve, reject));
    await checkSettings(redis, log);
  } catch (cause) {
    redis.disconnect();
    throw unreachable(redis, cause);
  }

  reportOutages(redis, log);
  return redis;
}

export function unreachable(redis: Redis, cause: unknown): NatterError {
  if (cause instanceof NatterError) return cause;
  return new NatterError(
    `Cannot use Redis at ${addressOf(redis)} (${codeOf(cause) ?? messageOf(cause)}). Start it, or correct REDIS_URL.`,
    { code: "redis_unreachable", retryable: true, cause },
  );
}

const addressOf = ({ options }: Redis) => `${options.host}:${options.port}`;

async function checkSettings(redis: Redis, log: Logger): Promise<void> {
  const info = await redis.info();
  const fact = (name: string) => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];

  const version = fact("redis_version");
  if (version && Number.parseInt(version, 10) < MIN_MAJOR_VERSION) {
    const message = `Redis ${version} is too old. Natter needs ${MIN_MAJOR_VERSION} or later.`;
    throw new NatterError(message, { code: "redis_too_old" });
  }

  const policy = fact("maxmemory_policy");
  if (policy && policy !== "noeviction") {
    const message = `Redis has maxmemory-policy ${policy}, which lets it throw conversations away. Set it to noeviction.`;
    throw new NatterError(message, { code: "redis_evicts" });
  }

  // Hosted Redis often forbids CONFIG, so this one cannot be required.
  const fsync = await redis.config("GET", "appendfsync").catch(() => undefined);
  if (fact("aof_enabled") !== "1" || !JSON.stringify(fsync ?? "").includes("always")) {
    log.warn(
      "Redis may lose its latest writes if it crashes. Run it with --appendonly yes --appendfsync always to rule that out.",
    );
  }
}

function reportOutages(redis: Redis, log: Logger): void {
  const address = addressOf(redis);
  let down = false;
  redis.on("reconnecting", () => {
    if (!down) log.error({ code: "redis_down" }, `Lost Redis at ${address}. Natter waits for it, and loses nothing.`);
    down = true;
  });
  redis.on("ready", () => {
    if (down) log.info("Redis is back; carrying on.");
    down = false;
  });
}
