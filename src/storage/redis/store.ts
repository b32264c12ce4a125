import { randomUUID } from "node:crypto";
import type { Redis, Result } from "ioredis";
import type { Logger } from "../../base/logging/logger.js";
import { DAY_MS } from "../../base/time.js";
import {
  type Batch,
  type Change,
  type Fields,
  type Guard,
  type Page,
  type Store,
  startRecordOf,
  Trimmed,
} from "../backend.js";
import type { RedisClock } from "./clock.js";
import { PRESERVE_FUNCTION, snapshotMarker } from "./contents.js";
import type { Continuity } from "./continuity.js";
import type { Refusals } from "./refusals.js";

declare module "ioredis" {
  interface RedisCommander<Context> {
    natterCommit(receipts: string, marker: string, args: string[]): Result<number, Context>;
    natterGetMany(count: number, records: string[]): Result<string, Context>;
    natterRange(log: string, startRecord: string, from: number, limit: number): Result<string[] | number, Context>;
    natterLength(log: string, startRecord: string): Result<number, Context>;
  }
}

const OTHER_STORE = -1;
const APPLIED_AFTER_LOSS = 2;
/** Lua can pass a command only so many. It is even, so that a field stays with its value. */
const MAX_OPERANDS = 1000;

// After a dropped connection ioredis sends again every command whose reply it has not seen. So each batch has a
// serial number, and the script keeps a receipt for it until the client says that it has the reply. Below
// that floor nothing is applied: it can only be a straggler from a connection that the client has given up.
// It also keeps the latest serial that it applied. If the client was told of a later one, Redis has lost writes.
// ARGV is the serial, the oldest unanswered serial, the latest applied one, then commands, each after its number of words.
const COMMIT_SCRIPT = `#!lua
${PRESERVE_FUNCTION}

local receipts, serial = KEYS[1], ARGV[1]
local receipt, floor, latest = unpack(redis.call('ZMSCORE', receipts, serial, 'floor', 'latest'))
if receipt then return 1 end
if floor and tonumber(serial) < tonumber(floor) then return 0 end
local snapshot = redis.call('GET', KEYS[2])

local at = 4
while at <= #ARGV do
  local last, command, key = at + tonumber(ARGV[at]), ARGV[at + 1], ARGV[at + 2]
  if snapshot and command ~= 'SAME-STORE' and command ~= 'GUARD' and command ~= 'AT-MOST' then preserve(snapshot, key) end
  if command == 'SAME-STORE' then
    local id, checkpoint = unpack(redis.call('HMGET', key, 'id', 'checkpoint'))
    if id ~= ARGV[at + 3] or tonumber(checkpoint or 0) < tonumber(ARGV[last]) then return ${OTHER_STORE} end
  elseif command == 'GUARD' then
    local count = (last - at - 2) / 2
    for i, value in ipairs(redis.call('HMGET', key, unpack(ARGV, at + 3, last - count))) do
      if (value and '=' .. value or '') ~= ARGV[last - count + i] then return 0 end
    end
  elseif command == 'AT-MOST' then
    local sum = 0
    for i = at + 4, last do sum = sum + tonumber(redis.call('HGET', key, ARGV[i]) or 0) end
    if sum > tonumber(ARGV[at + 3]) then return 0 end
  elseif command == 'ZREM-IF-EMPTY' then
    if redis.call('EXISTS', ARGV[last]) == 0 then redis.call('ZREM', key, ARGV[at + 3]) end
  elseif command == 'TRIM' then
    local record = ARGV[at + 3]
    local count = math.min(ARGV[last] - (redis.call('HGET', record, 'start') or 0), redis.call('LLEN', key))
    if count > 0 then
      if snapshot then preserve(snapshot, record) end
      redis.call('LTRIM', key, count, -1)
      redis.call('HINCRBY', record, 'start', count)
    end
  elseif command == 'OVERWRITE' then
    local index = ARGV[at + 4] - (redis.call('HGET', ARGV[at + 3], 'start') or 0)
    if index >= 0 and index < redis.call('LLEN', key) then redis.call('LSET', key, index, ARGV[last]) end
  else
    redis.call(unpack(ARGV, at + 1, last))
  end
  at = last + 1
end

redis.call('ZREMRANGEBYSCORE', receipts, '-inf', '(' .. ARGV[2])
redis.call('ZADD', receipts, 'GT', serial, serial, ARGV[2], 'floor', serial, 'latest')
redis.call('PEXPIRE', receipts, ${DAY_MS})
return latest and tonumber(latest) < tonumber(ARGV[3]) and ${APPLIED_AFTER_LOSS} or 1
`;

// One string of JSON is much quicker for the client to read than a reply with a part for every field.
const GET_MANY_SCRIPT = `#!lua flags=no-writes
redis.setresp(3)
local records = {}
for i, key in ipairs(KEYS) do records[i] = cjson.encode(redis.call('HGETALL', key).map) end
return '[' .. table.concat(records, ',') .. ']'
`;

// These read a log together with its start record, at one instant. The range is the start itself if `from` lies before it.
const RANGE_SCRIPT = `#!lua flags=no-writes
local start, from, limit = tonumber(redis.call('HGET', KEYS[2], 'start') or 0), tonumber(ARGV[1]), tonumber(ARGV[2])
if from < start then return start end
return redis.call('LRANGE', KEYS[1], from - start, limit < 0 and -1 or from - start + limit - 1)
`;
const LENGTH_SCRIPT = `#!lua flags=no-writes
return (redis.call('HGET', KEYS[2], 'start') or 0) + redis.call('LLEN', KEYS[1])
`;

const LOST_WRITES =
  "Redis has lost its last few seconds of writes, as in a failover. Natter goes on, but messages and spending of " +
  "those seconds may be missing, and replies may be repeated.";

interface Helpers {
  refusals: Pick<Refusals, "outlast">;
  clock: RedisClock;
  continuity?: Continuity;
  log?: Pick<Logger, "error">;
}

export class RedisStore implements Store {
  readonly #redis: Redis;
  readonly #prefix: string;
  readonly #receipts: string;
  readonly #refusals: Helpers["refusals"];
  readonly #continuity: Continuity | undefined;
  readonly #clock: RedisClock;
  readonly #unanswered = new Set<number>();
  readonly #logger: Helpers["log"];
  #serial = 0;
  #latestApplied = 0;

  constructor(redis: Redis, prefix: string, { refusals, clock, continuity, log }: Helpers) {
    redis.defineCommand("natterCommit", { numberOfKeys: 2, lua: COMMIT_SCRIPT });
    redis.defineCommand("natterGetMany", { lua: GET_MANY_SCRIPT });
    redis.defineCommand("natterRange", { numberOfKeys: 2, lua: RANGE_SCRIPT });
    redis.defineCommand("natterLength", { numberOfKeys: 2, lua: LENGTH_SCRIPT });
    this.#redis = redis;
    this.#prefix = prefix;
    this.#receipts = `${prefix}:receipts:${randomUUID()}`;
    this.#refusals = refusals;
    this.#clock = clock;
    this.#continuity = continuity;
    this.#logger = log;
  }

  now(): number {
    return this.#clock.now();
  }

  get(record: string) {
    return this.#read(() => this.#redis.hgetall(this.#record(record)));
  }

  async getMany(records: readonly string[]): Promise<Fields[]> {
    if (records.length === 0) return [];
    return JSON.parse(await this.#read(() => this.#redis.natterGetMany(records.length, records.map(this.#record))));
  }

  async range(log: string, page: Page = {}) {
    const { from, limit = -1 } = page;
    if (limit === 0) return [];
    if (from === undefined) return this.#read(() => this.#redis.lrange(this.#log(log), ...bounds(page)));

    const reply = await this.#read(() => this.#redis.natterRange(this.#log(log), this.#start(log), from, limit));
    if (typeof reply === "number") throw new Trimmed(reply);
    return reply;
  }

  length(log: string) {
    return this.#read(() => this.#redis.natterLength(this.#log(log), this.#start(log)));
  }

  async members(index: string, page: Page = {}) {
    return page.limit === 0 ? [] : this.#read(() => this.#redis.zrange(this.#index(index), ...bounds(page)));
  }

  async commit({ guards = [], changes }: Batch): Promise<boolean> {
    const commands = [
      ...(this.#continuity?.guards ?? []),
      ...this.#checks(guards),
      ...changes.flatMap((change) => this.#commands(change)),
    ];
    const words = commands.flatMap((command) => [String(command.length), ...command]);

    const serial = ++this.#serial;
    const [oldest] = this.#unanswered.add(serial);
    try {
      const args = [String(serial), String(oldest), String(this.#latestApplied), ...words];
      const marker = snapshotMarker(this.#prefix);
      for (;;) {
        const outcome = await this.#refusals.outlast(() => this.#redis.natterCommit(this.#receipts, marker, args));
        if (outcome === APPLIED_AFTER_LOSS) this.#logger?.error({ code: "redis_lost_writes" }, LOST_WRITES);
        if (outcome > 0) this.#latestApplied = Math.max(this.#latestApplied, serial);
        if (outcome !== OTHER_STORE) return outcome > 0;
        await this.#continuity?.check();
      }
    } finally {
      this.#unanswered.delete(serial);
    }
  }

  async #read<T>(call: () => Promise<T>): Promise<T> {
    const answer = await this.#refusals.outlast(call);
    await this.#continuity?.checking;
    return answer;
  }

  /** A record's fields are checked by one command: their names, and then for each "=" and its value, or "" if absent. */
  #checks(guards: readonly Guard[]): string[][] {
    const ofFields = guards.filter((guard) => "field" in guard);
    const equalities = [...new Set(ofFields.map(({ record }) => record))].flatMap((record) =>
      inCommandSizes(ofFields.filter((guard) => guard.record === record)).map((some) => [
        "GUARD",
        this.#record(record),
        ...some.map(({ field }) => field),
        ...some.map(({ equals }) => (equals === null ? "" : `=${equals}`)),
      ]),
    );
    const sums = guards
      .filter((guard) => "sumOf" in guard)
      .map(({ record, atMost, sumOf }) => ["AT-MOST", this.#record(record), String(atMost), ...sumOf]);
    return [...equalities, ...sums];
  }

  #commands(change: Change): string[][] {
    switch (change.op) {
      case "set": {
        const key = this.#record(change.record);
        const fields = Object.entries(change.fields);
        const kept = fields.flatMap(([field, value]) => (value === null ? [] : [field, value]));
        const removed = fields.flatMap(([field, value]) => (value === null ? field : []));
        // Setting comes first, as a record that is left with no field loses its expiry.
        const edits = [...repeated("HSET", key, kept), ...repeated("HDEL", key, removed)];
        return change.ttlMs === undefined ? edits : [...edits, ["PEXPIRE", key, String(change.ttlMs)]];
      }
      case "add": {
        const key = this.#record(change.record);
        return Object.entries(change.amounts).map(([field, amount]) => ["HINCRBY", key, field, String(amount)]);
      }
      case "delete":
        return [["DEL", this.#record(change.record)]];
      case "append":
        return repeated("RPUSH", this.#log(change.log), change.values);
      case "shift":
        return [["LTRIM", this.#log(change.log), String(change.count), "-1"]];
      case "trim":
        return [["TRIM", this.#log(change.log), this.#start(change.log), String(change.before)]];
      case "overwrite":
        return [["OVERWRITE", this.#log(change.log), this.#start(change.log), String(change.position), change.value]];
      case "remove":
        return [["LREM", this.#log(change.log), "1", change.value]];
      case "index":
        return [["ZADD", this.#index(change.index), String(change.score), change.member]];
      case "unindex": {
        const target = [this.#index(change.index), change.member];
        return [change.ifEmpty ? ["ZREM-IF-EMPTY", ...target, this.#log(change.ifEmpty)] : ["ZREM", ...target]];
      }
    }
  }

  #record = (key: string) => `${this.#prefix}:record:${key}`;
  #log = (key: string) => `${this.#prefix}:log:${key}`;
  #start = (log: string) => this.#record(startRecordOf(log));
  #index = (key: string) => `${this.#prefix}:index:${key}`;
}

function inCommandSizes<T>(items: readonly T[]): T[][] {
  const count = Math.ceil(items.length / MAX_OPERANDS);
  return Array.from({ length: count }, (_, i) => items.slice(i * MAX_OPERANDS, (i + 1) * MAX_OPERANDS));
}

/** A command as many times as its operands need, and so not at all for none. */
function repeated(command: string, key: string, operands: readonly string[]): string[][] {
  return inCommandSizes(operands).map((some) => [command, key, ...some]);
}

function bounds({ from = 0, limit }: Page): [start: string, stop: string] {
  return [String(from), String(limit === undefined ? -1 : from + limit - 1)];
}
