import { randomUUID } from "node:crypto";
import type { Redis, Result } from "ioredis";
import { messageOf, NatterError } from "../../base/errors.js";
import { DAY_MS, MINUTE_MS } from "../../base/time.js";
import { type Contents, ITEM_LENGTH, type Item } from "../contents.js";
import { readInfo } from "./settings.js";

declare module "ioredis" {
  interface RedisCommander<Context> {
    natterReadSnapshot(marker: string, args: string[]): Result<[expiresAtMs: number, words: string[]] | null, Context>;
  }
}

// A snapshot is copy-on-write. While the marker names one, a commit copies each key before it first changes it, and
// notes the key's expiry (-1 for none, -2 for a key that did not exist) in the snapshot's hash.
export const snapshotMarker = (prefix: string) => `${prefix}:snapshot`;

/** For the commit script. The copies expire by themselves in case the reader dies. */
export const PRESERVE_FUNCTION = `
local function preserve(snapshot, key)
  if redis.call('HSETNX', snapshot, key, redis.call('PEXPIRETIME', key)) == 0 then return end
  redis.call('COPY', key, snapshot .. ':' .. key)
  redis.call('PEXPIRE', snapshot .. ':' .. key, ${DAY_MS})
  redis.call('PEXPIRE', snapshot, ${DAY_MS})
end`;

/** Stands for the snapshot where no marker can be set, and the keys are read as they are. */
const UNMARKED = "";

// ARGV is the snapshot, the key, a command that reads it, and that command's other words.
const READ_SCRIPT = `#!lua flags=no-writes
local snapshot, key = ARGV[1], ARGV[2]
if snapshot ~= '${UNMARKED}' and redis.call('GET', KEYS[1]) ~= snapshot then return nil end
local noted = snapshot ~= '${UNMARKED}' and redis.call('HGET', snapshot, key)
local expiry = noted and tonumber(noted) or redis.call('PEXPIRETIME', key)
return { expiry, redis.call(ARGV[3], noted and snapshot .. ':' .. key or key, unpack(ARGV, 4)) }
`;

// A full Redis refuses most writes, and that is when its data most needs to be copied out. ARGV is a command without its key.
const WRITE_WHEN_FULL_SCRIPT = `#!lua flags=allow-oom
return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
`;

const MARKER_MS = MINUTE_MS;
const KINDS = ["record", "log", "index"] as const;
const KEYS_PER_STEP = 100;

const scan = (redis: Redis, match: string): AsyncIterable<string[]> =>
  redis.scanStream({ match, count: KEYS_PER_STEP });

export async function removeKeys(redis: Redis, match: string): Promise<void> {
  for await (const keys of scan(redis, match)) if (keys.length > 0) await redis.unlink(keys);
}

export function redisContents(redis: Redis, prefix: string): Pick<Contents, "read" | "annotate"> {
  redis.defineCommand("natterReadSnapshot", { numberOfKeys: 1, lua: READ_SCRIPT });
  const marker = snapshotMarker(prefix);
  const writeWhenFull = (command: string, key: string, ...words: (string | number)[]) =>
    redis.eval(WRITE_WHEN_FULL_SCRIPT, 1, key, command, ...words);

  /** A scan may repeat a key, and misses those that are removed meanwhile, which the snapshot has noted. */
  async function* keysIn(snapshot: string): AsyncIterable<string[]> {
    const seen = new Set<string>();
    const unseen = (keys: string[]) => keys.filter((key) => !seen.has(key) && seen.add(key));
    for await (const keys of scan(redis, `${prefix}:*`)) yield unseen(keys);
    if (snapshot !== UNMARKED) yield unseen(await redis.hkeys(snapshot));
  }

  /** Resolves with nothing for a key that is not the store's, and past the end of one that is. */
  async function readItem(snapshot: string, name: string, from: number): Promise<Item | undefined> {
    const kind = KINDS.find((candidate) => name.startsWith(`${prefix}:${candidate}:`));
    if (!kind) return undefined;
    const key = name.slice(`${prefix}:${kind}:`.length);
    const page = [String(from), String(from + ITEM_LENGTH - 1)];
    const command = { record: ["HGETALL"], log: ["LRANGE", ...page], index: ["ZRANGE", ...page, "WITHSCORES"] }[kind];

    const reply = await redis.natterReadSnapshot(marker, [snapshot, name, ...command]);
    if (!reply) throw snapshotLost();
    const [expiry, words] = reply;
    if (words.length === 0) return undefined;
    if (kind === "log") return { kind, key, values: words };
    if (kind === "index") return { kind, key, members: pairs(words).map(([member, score]) => [member, Number(score)]) };
    return { kind, key, fields: Object.fromEntries(pairs(words)), expiresAtMs: expiry < 0 ? undefined : expiry };
  }

  async function* itemsIn(snapshot: string): AsyncIterable<Item> {
    for await (const names of keysIn(snapshot)) {
      const firsts = await Promise.all(names.map((name) => readItem(snapshot, name, 0)));
      for (const [i, name] of names.entries()) {
        for (let item = firsts[i], from = ITEM_LENGTH; item; from += ITEM_LENGTH) {
          yield item;
          item = isFull(item) ? await readItem(snapshot, name, from) : undefined;
        }
      }
    }
  }

  /** A Redis that cannot write to its disk takes no marker. Nor does it take any other write, for as long as that lasts. */
  async function* itemsWhileUnchanged(): AsyncIterable<Item> {
    const before = await stampOfWrites(redis);
    yield* itemsIn(UNMARKED);
    if ((await stampOfWrites(redis)) !== before)
      throw snapshotLost("Redis began to take writes again during the reading");
  }

  return {
    async *read() {
      const snapshot = `${marker}:${randomUUID()}`;
      try {
        await writeWhenFull("SET", marker, snapshot, "PX", MARKER_MS);
      } catch (error) {
        if (!messageOf(error).startsWith("MISCONF")) throw error;
        return yield* itemsWhileUnchanged();
      }
      const renewal = setInterval(() => redis.pexpire(marker, MARKER_MS).catch(() => {}), MARKER_MS / 4);
      try {
        yield* itemsIn(snapshot);
        if ((await redis.get(marker)) !== snapshot) throw snapshotLost();
      } finally {
        clearInterval(renewal);
        if ((await redis.get(marker)) === snapshot) await redis.del(marker);
        await removeKeys(redis, `${snapshot}*`);
      }
    },

    async annotate(record, fields) {
      await writeWhenFull("HSET", `${prefix}:record:${record}`, ...Object.entries(fields).flat());
    },
  };
}

/** Differs after any write. The count of changes alone would not, as a save or a restart resets it. */
async function stampOfWrites(redis: Redis): Promise<string> {
  return ["run_id", "rdb_last_save_time", "rdb_changes_since_last_save"].map(await readInfo(redis)).join();
}

function snapshotLost(cause = "Another backup or a restore has started, or Redis was away for too long"): NatterError {
  return new NatterError(`${cause}. Try again.`, { code: "snapshot_lost", retryable: true });
}

function isFull(item: Item): boolean {
  return item.kind !== "record" && (item.kind === "log" ? item.values : item.members).length === ITEM_LENGTH;
}

function pairs(words: string[]): [string, string][] {
  return words.flatMap((word, i) => (i % 2 === 0 ? [[word, words[i + 1] ?? ""]] : []));
}
