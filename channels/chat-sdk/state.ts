import { randomUUID } from "node:crypto";
import { Recent, type StoredValues } from "natter/plugin-sdk";
import type { SdkMessage } from "./adapter.js";

/** Where the Chat SDK would keep a thread's messages. An adapter looks there for the one to show typing under. */
const HISTORY = "msg-history:";

/** An adapter reads the same values for a message and again for each piece of its reply. */
const REREAD_MS = 2000;

interface Lock {
  threadId: string;
  token: string;
  expiresAt: number;
}

export type LastMessage = Pick<SdkMessage, "id" | "metadata"> & { author: { isMe: false } };

/** What adapters use of the Chat SDK's `StateAdapter`, in Natter's store. */
export function createState(
  valuesFor: (key: string) => StoredValues,
  lastMessageIn: (threadId: string) => LastMessage | undefined,
) {
  const lastRead = new Recent<{ value: Promise<unknown>; atMs: number }>(1000);

  async function get(key: string): Promise<unknown> {
    let read = lastRead.get(key);
    if (!read || performance.now() - read.atMs > REREAD_MS) {
      read = { value: valuesFor(key).get(key), atMs: performance.now() };
      lastRead.set(key, read);
    }
    return structuredClone(await read.value) ?? null;
  }

  async function change(key: string, write: (values: StoredValues) => Promise<unknown>): Promise<void> {
    await write(valuesFor(key)).finally(() => lastRead.delete(key));
  }

  const set = (key: string, value: unknown, ttlMs?: number) =>
    change(key, (values) => values.set(key, value, { ttlMs: ttlMs || undefined }));
  const remove = (key: string) => change(key, (values) => values.delete(key));
  const getList = async (key: string) => (await valuesFor(key).get<unknown[]>(key)) ?? [];
  const lockKey = (threadId: string) => `lock:${threadId}`;
  const holds = async ({ threadId, token }: Lock) =>
    (await valuesFor(lockKey(threadId)).get(lockKey(threadId))) === token;
  let appending: Promise<unknown> = Promise.resolve();

  return {
    get,
    set,
    delete: remove,

    /**
     * A claim that expires is how an adapter drops a redelivery. It is made before the message is stored, so after a
     * crash between the two it would drop the only copy. It is therefore always granted, and intake drops duplicates.
     */
    setIfNotExists: async (key: string, value: unknown, ttlMs?: number) =>
      Boolean(ttlMs) ||
      valuesFor(key)
        .setIfAbsent(key, value)
        .finally(() => lastRead.delete(key)),

    async getList(key: string): Promise<unknown[]> {
      if (key.startsWith(HISTORY)) return [lastMessageIn(key.slice(HISTORY.length)) ?? []].flat();
      return getList(key);
    },

    /** Only the process that holds the account appends, so taking turns here is enough. */
    appendToList(key: string, value: unknown, { maxLength = 0, ttlMs }: { maxLength?: number; ttlMs?: number } = {}) {
      const append = async () => set(key, [...(await getList(key)), value].slice(-maxLength), ttlMs);
      appending = appending.then(append, append);
      return appending;
    },

    async acquireLock(threadId: string, ttlMs: number): Promise<Lock | null> {
      const [key, token] = [lockKey(threadId), randomUUID()];
      const isOurs = await valuesFor(key).setIfAbsent(key, token, { ttlMs });
      return isOurs ? { threadId, token, expiresAt: Date.now() + ttlMs } : null;
    },

    async extendLock(lock: Lock, ttlMs: number): Promise<boolean> {
      const isOurs = await holds(lock);
      if (isOurs) await set(lockKey(lock.threadId), lock.token, ttlMs);
      return isOurs;
    },

    async releaseLock(lock: Lock): Promise<void> {
      if (await holds(lock)) await remove(lockKey(lock.threadId));
    },

    /** Natter keeps its own record of the threads that it has joined. */
    isSubscribed: async () => false,
  };
}
