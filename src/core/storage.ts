/**
 * One owner's values in the bot's store, by key. A value is anything that JSON can hold. All of a bot's processes see the
 * same ones, and a write is durable once it resolves.
 *
 * @example
 * await values.set("draft", { subject: "Printer" }, { ttlMs: 60_000 });
 * const draft = await values.get<{ subject: string }>("draft");
 */
export interface StoredValues {
  /** `undefined` if there is none, or it has expired. The type is yours to vouch for. */
  get<Value = unknown>(key: string): Promise<Value | undefined>;
  /** Without `ttlMs`, the value stays until it is deleted or its owner is erased. */
  set(key: string, value: unknown, options?: { ttlMs?: number }): Promise<void>;
  /** Resolves with `false`, and stores nothing, if the key has a value. Of callers that race, one gets `true`. */
  setIfAbsent(key: string, value: unknown, options?: { ttlMs?: number }): Promise<boolean>;
  delete(key: string): Promise<void>;
}

/**
 * A plugin's or a channel's own data, by whose it is. All of it is backed up. A person's is erased with that person, and a
 * conversation's with its chat. The bot's is never erased, so keep nobody's words there.
 *
 * @example
 * await storage({ person }).set("office", "Oslo");
 * await storage({ conversation }).set("open ticket", 7);
 * await storage("bot").setIfAbsent("digest sent", true, { ttlMs: 86_400_000 });
 */
export type OwnStorage<Chat = { channelId: string; accountId: string; id: string; threadId?: string }> = (
  owner: "bot" | { person: string } | { conversation: Chat },
) => StoredValues;
