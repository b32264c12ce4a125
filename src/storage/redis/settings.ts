import type { Redis } from "ioredis";
import { messageOf, NatterError } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { META } from "../format.js";

const MIN_MAJOR_VERSION = 7;

// A script that is refused half-way keeps what it has written, so the right to each command is checked beforehand.
const RIGHTS_SCRIPT = `#!lua flags=no-writes
local key = KEYS[1]
for _, command in ipairs({
  { 'EVALSHA', '0', '0' }, { 'SCAN', '0' }, { 'HGETALL', key }, { 'HSET', key, 'a', 'b' }, { 'RPUSH', key, 'a' },
  { 'ZADD', key, '0', 'a' }, { 'PEXPIRE', key, '1' }, { 'UNLINK', key }, { 'RENAME', key, key },
}) do
  if redis.acl_check_cmd and not redis.acl_check_cmd(unpack(command)) then return command[1] end
end
return nil
`;

export interface Requirements {
  prefix: string;
  needsAppendOnly: boolean;
}

/** Refuses a Redis that Natter cannot work on or that would throw data away, and warns of one that could lose a little. */
export async function checkSettings(redis: Redis, log: Logger, { prefix, needsAppendOnly }: Requirements) {
  const fact = await readInfo(redis);

  const version = fact("redis_version");
  if (version && Number.parseInt(version, 10) < MIN_MAJOR_VERSION) {
    const message = `Redis ${version} is too old. Natter needs ${MIN_MAJOR_VERSION} or later.`;
    throw new NatterError(message, { code: "redis_too_old" });
  }

  if (fact("cluster_enabled") === "1") {
    const message = "This Redis is in cluster mode, which Natter does not support, so use one with cluster-enabled no.";
    throw new NatterError(message, { code: "redis_cluster" });
  }

  const policy = fact("maxmemory_policy");
  if (policy && policy !== "noeviction") {
    const message = `Redis has maxmemory-policy ${policy}, which lets it throw conversations away. Set it to noeviction.`;
    throw new NatterError(message, { code: "redis_evicts" });
  }

  const isAppendOnly = fact("aof_enabled") === "1";
  if (needsAppendOnly && !isAppendOnly) {
    throw new NatterError(
      "Redis has no append-only file, so a restart would lose conversations, reminders and what was spent. " +
        "Turn it on with `CONFIG SET appendonly yes` and in Redis's own configuration. " +
        "If your provider keeps the data in another way, set queue.allowNoAppendOnly to true.",
      { code: "redis_not_durable" },
    );
  }

  // Hosted Redis often forbids CONFIG, so this one cannot be required.
  const [fsync] = await Promise.all([redis.config("GET", "appendfsync").catch(() => ""), checkRights(redis, prefix)]);
  if (!isAppendOnly || !JSON.stringify(fsync).includes("always")) {
    log.warn(
      "Redis may lose its latest writes if it crashes. Run it with --appendonly yes --appendfsync always to rule that out.",
    );
  }
}

/** Resolves with a function that looks up a field of `INFO`. */
export async function readInfo(redis: Redis): Promise<(name: string) => string | undefined> {
  const info = await redis.info();
  return (name) => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];
}

async function checkRights(redis: Redis, prefix: string): Promise<void> {
  const denied = await redis.eval(RIGHTS_SCRIPT, 1, `${prefix}:record:${META}`).catch((error) => {
    if (/^(NOPERM|ERR unknown command)/.test(messageOf(error))) return "Lua scripts";
    throw error;
  });
  if (!denied) return;
  throw new NatterError(
    `Redis does not let this user run ${denied} on the keys ${prefix}:*, ` +
      `so give it the rights ~${prefix}:* &${prefix}:* +@all -@dangerous +info.`,
    { code: "redis_forbids" },
  );
}
