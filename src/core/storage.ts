export interface WriteOptions {
  /** Without it, the value stays until it is deleted or its owner is erased. */
  ttlMs?: number;
  /** For a value of the bot's that must be found without knowing whom it is about: the person with whom it is erased. */
  erasedWith?: string;
}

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
  set(key: string, value: unknown, options?: WriteOptions): Promise<void>;
  /** Resolves with `false`, and stores nothing, if the key has a value. Of callers that race, one gets `true`. */
  setIfAbsent(key: string, value: unknown, options?: WriteOptions): Promise<boolean>;
  delete(key: string): Promise<void>;
}

/**
 * A plugin's or a channel's own data, by whose it is. All of it is backed up. A person's is erased with that person, and a
 * conversation's with its chat. The bot's is erased only where `erasedWith` names a person.
 *
 * @example
 * await storage({ person }).set("office", "Oslo");
 * await storage({ conversation }).set("open ticket", 7);
 * await storage("bot").setIfAbsent("digest sent", true, { ttlMs: 86_400_000 });
 */
export type OwnStorage<Chat = { channelId: string; accountId: string; id: string; threadId?: string }> = (
  owner: "bot" | { person: string } | { conversation: Chat },
) => StoredValues;
