import type { Redis } from "ioredis";
import { messageOf, NatterError } from "../../base/errors.js";
import type { Contents } from "../contents.js";
import { META } from "../format.js";
import type { RedisClock } from "./clock.js";
import { removeKeys } from "./contents.js";
import { RedisStore } from "./store.js";

// ARGV is what starts the live keys, and what starts the staged ones. The queue's keys and a backup's marker go with the
// old data. The script does nothing unless the staged data's first record is there, so it is safe to send it twice.
const SWAP_SCRIPT = `#!lua flags=allow-oom
local live, staged = ARGV[1], ARGV[2]
if redis.call('EXISTS', staged .. 'record:${META}') == 0 then return 0 end

local function each(start, visit)
  local cursor = '0'
  repeat
    local page = redis.call('SCAN', cursor, 'MATCH', start .. '*', 'COUNT', 1000)
    cursor = page[1]
    for _, key in ipairs(page[2]) do visit(key) end
  until cursor == '0'
end

each(live, function(key)
  if key:sub(1, #staged) ~= staged then redis.call('UNLINK', key) end
end)
each(staged, function(key)
  if redis.call('EXISTS', key) == 1 then redis.call('RENAME', key, live .. key:sub(#staged + 1)) end
end)
return 1
`;

/** New data is written beside the old under a prefix of its own, and one script then exchanges the two. */
export function redisReplacement(
  redis: Redis,
  prefix: string,
  clock: RedisClock,
): Pick<Contents, "replace" | "dropStaged"> {
  const staged = `${prefix}:staged`;
  const dropStaged = () => removeKeys(redis, `${staged}:*`);

  return {
    dropStaged,
    async replace(fill) {
      // Waiting for room would never end, as it is the staged data that takes it.
      const store = new RedisStore(redis, staged, { clock, refusals: { outlast: (call) => call() } });
      try {
        await dropStaged();
        await fill((changes) => store.commit({ changes }));
        await redis.eval(SWAP_SCRIPT, 0, `${prefix}:`, `${staged}:`);
      } catch (cause) {
        await dropStaged().catch(() => {});
        if (!messageOf(cause).startsWith("OOM")) throw cause;
        const message = "Redis has no room for the new data beside what it holds. Raise its maxmemory.";
        throw new NatterError(`${message} Nothing was changed.`, { code: "redis_full", cause });
      }
    },
  };
}
