import { declareKind } from "../kinds.js";

// What plugins and channels keep for themselves. `keeper` says which of them it is, and `name` is its own key.

/** It is nobody's, unless its writer has named a person. */
export const botValueKey = declareKind({
  pattern: "bot-value:{keeper}:{name}",
  shape: "record",
  owner: "person",
  lifetime: "chosen_by_writer",
  erase: { key: (_, { erasedWith }) => (erasedWith ? { person: erasedWith } : undefined) },
});

export const personValueKey = declareKind({
  pattern: "person-value:{person}:{keeper}:{name}",
  shape: "record",
  owner: "person",
  lifetime: "chosen_by_writer",
  erase: { key: ({ person }) => ({ person }) },
});

/** The keys of a person's values, those that expire soonest first. */
export const personValuesKey = declareKind({
  pattern: "person-values:{person}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { key: ({ person }) => ({ person }) },
});

export const chatValueKey = declareKind({
  pattern: "chat-value:{account}:{chat}:{thread}:{keeper}:{name}",
  shape: "record",
  owner: "conversation",
  lifetime: "chosen_by_writer",
  erase: { key: ({ account, chat }) => ({ account, chat }) },
});

/** The keys of the values of a chat and its threads, those that expire soonest first. */
export const chatValuesKey = declareKind({
  pattern: "chat-values:{account}:{chat}",
  shape: "index",
  owner: "conversation",
  lifetime: "permanent",
  erase: { key: ({ account, chat }) => ({ account, chat }) },
});
