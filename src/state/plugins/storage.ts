import { NatterError } from "../../base/errors.js";
import type { Account } from "../../core/channel/account.js";
import type { Conversation } from "../../core/channel/messages.js";
import type { OwnStorage, StoredValues, WriteOptions } from "../../core/storage.js";
import { type Change, type Fields, type Guard, keyOf, type Store } from "../../storage/backend.js";
import { botValueKey, chatValueKey, chatValuesKey, personValueKey, personValuesKey } from "./keys.js";

const MAX_KEY_LENGTH = 1000;
const MAX_VALUE_BYTES = 1_000_000;
const NEVER_EXPIRES = Number.MAX_SAFE_INTEGER;
/** More than the one that a write adds, so that an index cannot fill up with the keys of expired values. */
const PRUNED_PER_WRITE = 2;

/** Where one keeper's values for one owner are. The index lets them be erased without a scan. */
interface Location {
  recordOf(name: string): string;
  index?: string;
}

export function pluginStorage(store: Store, plugin: string): OwnStorage {
  return (owner) => valuesAt(store, locate(keyOf("plugin", plugin), owner));
}

export function channelStorage(store: Store, { channelId, accountId }: Account): OwnStorage<Conversation> {
  return (owner) => {
    const named =
      typeof owner === "object" && "conversation" in owner
        ? { conversation: { ...owner.conversation, channelId, accountId } }
        : owner;
    return valuesAt(store, locate(keyOf("channel", channelId, accountId), named));
  };
}

/** Removes all that plugins and channels keep for a person, or for a chat and its threads. */
export async function changesToEraseStorage(
  store: Store,
  owner: { person: string } | { account: string; chat: string },
): Promise<Change[]> {
  const index = "person" in owner ? personValuesKey(owner) : chatValuesKey(owner);
  const changes = (await store.members(index)).map(async (record): Promise<Change[]> => {
    const isOthers = "person" in owner && !isAbout(owner.person, record, await store.get(record));
    return isOthers ? [{ op: "unindex", index, member: record }] : removal(record, index);
  });
  return (await Promise.all(changes)).flat();
}

/** A value of the bot's may have been set anew, for somebody else, since it entered a person's index. */
const isAbout = (person: string, record: string, { erasedWith }: Fields) =>
  !botValueKey.parse(record) || erasedWith === person;

/** What plugins and channels keep for a person, with the name of each one's keeper. */
export async function valuesOfPerson(store: Store, person: string) {
  const records = await store.members(personValuesKey({ person }));
  const values = records.map(async (record) => {
    const { keeper, name } = personValueKey.parse(record) ?? botValueKey.parse(record) ?? {};
    const fields = await store.get(record);
    return fields.json && isAbout(person, record, fields) ? [{ keeper, name, value: JSON.parse(fields.json) }] : [];
  });
  return (await Promise.all(values)).flat();
}

function locate(keeper: string, owner: Parameters<OwnStorage>[0]): Location {
  if (owner === "bot") return { recordOf: (name) => botValueKey({ keeper, name }) };
  if (typeof owner === "object" && "person" in owner && owner.person) {
    const { person } = owner;
    // Under a bare id, such as `sender.id`, erasing the person would never find it.
    if (!/^[^:]+:./.test(person)) refuse("Storage names a person with their channel, as in telegram:123.");
    return { recordOf: (name) => personValueKey({ person, keeper, name }), index: personValuesKey({ person }) };
  }
  if (typeof owner === "object" && "conversation" in owner && owner.conversation?.channelId) {
    const { channelId, accountId, id: chat, threadId: thread = "" } = owner.conversation;
    const account = keyOf(channelId, accountId);
    return {
      recordOf: (name) => chatValueKey({ account, chat, thread, keeper, name }),
      index: chatValuesKey({ account, chat }),
    };
  }
  return refuse('Storage needs an owner: "bot", { person } or { conversation }.');
}

function valuesAt(store: Store, { recordOf, index: ownersIndex }: Location): StoredValues {
  function recordFor(key: string): string {
    if (typeof key === "string" && key.length <= MAX_KEY_LENGTH) return recordOf(key);
    return refuse(`A storage key must be a string of at most ${MAX_KEY_LENGTH} characters.`);
  }

  async function write(record: string, value: unknown, options: WriteOptions, guards: Guard[]): Promise<boolean> {
    const { ttlMs: ttl, erasedWith } = options;
    if (erasedWith && ownersIndex) refuse('erasedWith is only for the values of storage("bot").');
    const index = erasedWith ? personValuesKey({ person: erasedWith }) : ownersIndex;
    const fields = { json: toJson(value), ...(erasedWith && { erasedWith }) };
    const ttlMs = ttl === undefined ? undefined : checkTtl(ttl);
    // Deleting it first also drops the expiry of the value before.
    const changes: Change[] = [
      { op: "delete", record },
      { op: "set", record, fields, ttlMs },
    ];
    if (index) {
      changes.push({ op: "index", index, member: record, score: ttlMs ? store.now() + ttlMs : NEVER_EXPIRES });
      await prune(store, index);
    }
    return store.commit({ guards, changes });
  }

  return {
    async get(key) {
      const { json } = await store.get(recordFor(key));
      return json === undefined ? undefined : JSON.parse(json);
    },
    async set(key, value, options = {}) {
      await write(recordFor(key), value, options, []);
    },
    async setIfAbsent(key, value, options = {}) {
      const record = recordFor(key);
      return write(record, value, options, [isAbsent(record)]);
    },
    async delete(key) {
      await store.commit({ changes: removal(recordFor(key), ownersIndex) });
    },
  };
}

/** Takes expired values out of an index. The guard spares one that has been set again meanwhile. */
async function prune(store: Store, index: string): Promise<void> {
  for (const record of await store.members(index, { limit: PRUNED_PER_WRITE })) {
    if ("json" in (await store.get(record))) return;
    await store.commit({ guards: [isAbsent(record)], changes: removal(record, index) });
  }
}

const isAbsent = (record: string): Guard => ({ record, field: "json", equals: null });

function removal(record: string, index: string | undefined): Change[] {
  const deletion: Change = { op: "delete", record };
  return index ? [deletion, { op: "unindex", index, member: record }] : [deletion];
}

function toJson(value: unknown): string {
  const json: string | undefined = JSON.stringify(value);
  if (json === undefined) refuse(`A stored value must be JSON, and ${typeof value} is not. To remove one, use delete.`);
  if (Buffer.byteLength(json) > MAX_VALUE_BYTES) refuse(`A stored value may take at most ${MAX_VALUE_BYTES} bytes.`);
  return json;
}

function checkTtl(ttlMs: number): number {
  if (ttlMs > 0 && Number.isSafeInteger(Math.ceil(ttlMs))) return Math.ceil(ttlMs);
  return refuse("ttlMs must be a number above 0. Leave it out for a value that does not expire.");
}

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_storage_call" });
}
