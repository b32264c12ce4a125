import { type ChannelContext, Recent, type StoredValues } from "natter/plugin-sdk";
import type { Dialect } from "./platform.js";

/** Says where each key of an adapter's state is kept, so that nothing about a person outlives their erasure. */
export function valuesByKey(
  channelId: string,
  { personInKey, personInValue, keptInMemory }: Dialect,
  storage: ChannelContext["storage"],
): (key: string) => StoredValues {
  const ofBot = storage("bot");
  const ofTheirValue: StoredValues = {
    ...ofBot,
    set: (key, id, options) => ofBot.set(key, id, { ...options, erasedWith: `${channelId}:${id}` }),
  };
  const unstored = valuesInMemory();

  return (key) => {
    if (keptInMemory?.test(key)) return unstored;
    if (personInValue?.test(key)) return ofTheirValue;
    const id = personInKey?.exec(key)?.[1];
    return id ? storage({ person: `${channelId}:${id}` }) : ofBot;
  };
}

/** A value stays until newer ones crowd it out. */
function valuesInMemory(): StoredValues {
  const values = new Recent<unknown>();
  return {
    get: async <Value>(key: string) => values.get(key) as Value | undefined,
    set: async (key, value) => void values.set(key, value),
    setIfAbsent: async (key, value) => !values.has(key) && Boolean(values.set(key, value)),
    delete: async (key) => void values.delete(key),
  };
}
