import { declareKind } from "../kinds.js";

/** The people, or the sessions, that have a word which starts with `term`. Each one's name record lists its terms. */
export const searchKey = declareKind({
  pattern: "search:{list}:{term}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { member: (id, { list }) => (list === "people" ? { person: id } : { session: id }) },
});
