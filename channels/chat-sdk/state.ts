import { randomUUID } from "node:crypto";
import type { StoredValues } from "natter/plugin-sdk";
import type { SdkMessage } from "./adapter.js";

/** Where the Chat SDK would keep a thread's messages. An adapter looks there for the one to show typing under. */
const HISTORY = "msg-history:";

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
  const get = async <Value>(key: string) => (await valuesFor(key).get<Value>(key)) ?? null;
  const set = (key: string, value: unknown, ttlMs?: number) =>
    valuesFor(key).set(key, value, { ttlMs: ttlMs || undefined });
  const remove = (key: string) => valuesFor(key).delete(key);
  const lockKey = (threadId: string) => `lock:${threadId}`;
  const holds = async ({ threadId, token }: Lock) => (await get(lockKey(threadId))) === token;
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
      Boolean(ttlMs) || valuesFor(key).setIfAbsent(key, value),

    async getList(key: string): Promise<unknown[]> {
      if (key.startsWith(HISTORY)) return [lastMessageIn(key.slice(HISTORY.length)) ?? []].flat();
      return (await get<unknown[]>(key)) ?? [];
    },

    /** Only the process that holds the account appends, so taking turns here is enough. */
    appendToList(key: string, value: unknown, { maxLength = 0, ttlMs }: { maxLength?: number; ttlMs?: number } = {}) {
      const append = async () => set(key, [...((await get<unknown[]>(key)) ?? []), value].slice(-maxLength), ttlMs);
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
