import type { Change, Fields, Page, Store } from "../../storage/backend.js";
import { withPrefix } from "../fields.js";
import { searchKey } from "./keys.js";
import { wordsOf } from "./words.js";

// Each word of a name or an id is indexed by several of its prefixes, as all the phone numbers of a country begin alike.
// A word that many ids share, such as a channel's, is indexed whole and apart, or Telma would be looked for among all who
// are on Telegram. A search reads the shortest list among those of its words, and checks each entry there against them all.
//
// An entry's record names its terms, in fields of their own, so all of them are found again even after two renamings have crossed.

const TERM_FIELD = "term:";
const PREFIX_LENGTHS = [1, 2, 3, 5, 7, 10, 13];
const MAX_WORDS = 16;
const CHECKED_AT_ONCE = 100;
/** Nearly every session's key has these. They narrow a search, and are not worth a list each. */
const UNINDEXED = ["main", "default", "direct"];

/** What a person or a chat is called. */
export interface Names {
  name?: string;
  username?: string;
}

/** A list that can be searched. */
export interface Directory {
  list: "people" | "sessions";
  /** The index that holds every entry. */
  index: string;
  /** The record that holds an entry's names. */
  recordOf(id: string): string;
  /** The parts of an id: those that set it apart, and those that many share, such as its channel. */
  partsOf(id: string): { own: string[]; shared: string[] };
}

export type Query = Required<Page> & { search: string };

export interface Found {
  ids: string[];
  /** Where the next page starts, if there may be one. */
  next?: number;
}

/** The shortest first. */
function prefixesOf(word: string): string[] {
  const letters = [...word];
  return PREFIX_LENGTHS.filter((length) => length <= letters.length).map((length) => letters.slice(0, length).join(""));
}

const sharedTermOf = (word: string) => `=${word}`;
const isIndexed = (word: string) => !UNINDEXED.includes(word);
const termsIn = (record: Fields) => withPrefix(record, TERM_FIELD).map(([term]) => term);

export const areSame = (one: Names, other: Names) => one.name === other.name && one.username === other.username;

function wordsFor({ partsOf }: Directory, id: string, { name = "", username = "" }: Names) {
  const { own, shared } = partsOf(id);
  return { own: [...own, username, name].flatMap(wordsOf).slice(0, MAX_WORDS), shared: shared.flatMap(wordsOf) };
}

/** Makes an entry findable by its id and these names, in place of those in its `record`. The lowest `score` is found first. */
export function enter(directory: Directory, id: string, names: Names, score: number, record: Fields = {}): Change[] {
  const { list } = directory;
  const { own, shared } = wordsFor(directory, id, names);
  const terms = [...new Set([...own.flatMap(prefixesOf), ...shared.filter(isIndexed).map(sharedTermOf)])];
  const dropped = termsIn(record).filter((term) => !terms.includes(term));
  const fields = {
    ...(names.name !== undefined && { name: names.name, username: names.username ?? null }),
    ...Object.fromEntries(dropped.map((term) => [TERM_FIELD + term, null])),
    ...Object.fromEntries(terms.map((term) => [TERM_FIELD + term, "1"])),
  };
  return [
    { op: "set", record: directory.recordOf(id), fields },
    ...dropped.map((term): Change => ({ op: "unindex", index: searchKey({ list, term }), member: id })),
    ...terms.map((term): Change => ({ op: "index", index: searchKey({ list, term }), member: id, score })),
  ];
}

/** Takes an entry out of the list and the search. Its record is erased as its own kind declares. */
export async function leave(store: Store, { list, index, recordOf }: Directory, id: string): Promise<Change[]> {
  const indexes = [index, ...termsIn(await store.get(recordOf(id))).map((term) => searchKey({ list, term }))];
  return indexes.map((index) => ({ op: "unindex", index, member: id }));
}

export async function readNames(store: Store, { recordOf }: Directory, id: string): Promise<Names> {
  const { name, username } = await store.get(recordOf(id));
  return { name, username };
}

/**
 * One page of the entries in which each word of the search starts a word. With no search, that is all of them.
 * With `among`, it looks at those entries only, in their order.
 */
export async function find(
  store: Store,
  directory: Directory,
  { search, from, limit }: Query,
  among?: readonly string[],
): Promise<Found> {
  const wanted = wordsOf(search).slice(0, MAX_WORDS);
  if (wanted.length === 0 && search.trim() !== "") return { ids: [] };
  const index = await shortestList(store, directory, wanted);
  const step = wanted.length === 0 ? limit + 1 : CHECKED_AT_ONCE;
  const ids: string[] = [];

  for (let start = from; ; start += step) {
    const candidates = among?.slice(start, start + step) ?? (await store.members(index, { from: start, limit: step }));
    const fit = await Promise.all(candidates.map((id) => wanted.length === 0 || matches(store, directory, id, wanted)));
    for (const [i, id] of candidates.entries()) {
      if (fit[i] && ids.length === limit) return { ids, next: start + i };
      if (fit[i]) ids.push(id);
    }
    if (candidates.length < step) return { ids };
    // SQLite answers without yielding, and replies must not wait for a search.
    await new Promise(setImmediate);
  }
}

async function matches(store: Store, directory: Directory, id: string, wanted: readonly string[]): Promise<boolean> {
  const { own, shared } = wordsFor(directory, id, await readNames(store, directory, id));
  const words = [...own, ...shared];
  return wanted.every((start) => words.some((word) => word.startsWith(start)));
}

/** A store cannot count an index, so this probes for the first one to end. */
async function shortestList(store: Store, { list, index }: Directory, words: readonly string[]): Promise<string> {
  const options = await Promise.all(
    words.filter(isIndexed).map(async (word) => {
      const shared = searchKey({ list, term: sharedTermOf(word) });
      if ((await store.members(shared, { limit: 1 })).length > 0) return { shared };
      return { own: searchKey({ list, term: prefixesOf(word).at(-1) ?? word }) };
    }),
  );
  // A shared word may be in a name as well, which its own list would miss.
  const own = options.flatMap((option) => option.own ?? []);
  const lists = own.length > 0 ? own : options.flatMap((option) => option.shared ?? []);
  for (let from = CHECKED_AT_ONCE / 2; lists.length > 1; from *= 4) {
    const beyond = await Promise.all(lists.map((each) => store.members(each, { from, limit: 1 })));
    const shortest = lists[beyond.findIndex(({ length }) => length === 0)];
    if (shortest) return shortest;
  }
  return lists[0] ?? index;
}
