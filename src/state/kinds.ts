import { type Change, escapeKeyPart, type Fields } from "../storage/backend.js";

/**
 * Whose data something is. A conversation goes by two names, as one session can span chats and one chat can hold many
 * sessions: the session's key for what the bot knows, and the account and chat id for what the platform knows.
 */
export type Owner = { person: string } | { session: string } | { account: string; chat: string };

/** The owners of one piece of data. It is erased with any of them. */
export type Owners = Owner | Owner[] | undefined;

export type Lifetime =
  /** It stays until it is erased, or until somebody removes what it describes. */
  | "permanent"
  /** It holds work in progress, and is removed when that is done. */
  | "until_done"
  /** Whoever writes the record says whether it expires, and when. */
  | "chosen_by_writer"
  /** The record expires at most this long after it was last written. */
  | { ttlMs: number };

/** How erasing finds an owner's data in a key. Each function names the owners of what it is shown. */
export type Erasure<Parts> =
  /**
   * The whole key goes. `fields` is empty unless it is a record. `alongside` takes it out of an index whose members are
   * bare ids, and so cannot tell whose they are.
   */
  | { key(parts: Parts, fields: Fields): Owners; alongside?(parts: Parts): Change[] }
  /** The owner's members go from an index that many share. */
  | { member(member: string, parts: Parts): Owners }
  /** The owner's fields go from a record that many share. */
  | { field(name: string, value: string, parts: Parts): Owners }
  /** Nothing goes, for the reason that is given. */
  | { never: string };

type NamesIn<Pattern> = Pattern extends `${string}{${infer Name}}${infer Rest}` ? Name | NamesIn<Rest> : never;

type PartsOf<Pattern> = Readonly<Record<NamesIn<Pattern>, string>>;

export type Declaration<Pattern extends string = string, Parts = Fields> = {
  /** The key, with its variable parts in braces, as in `outbox:{account}:{chat}`. */
  pattern: Pattern;
  shape: "record" | "log" | "index";
  lifetime: Lifetime;
} & ({ owner: "bot"; erase?: undefined } | { owner: "person" | "conversation"; erase: Erasure<Parts> });

export type Kind = Declaration & {
  /** The variable parts of a key, if it is of this kind. */
  parse(key: string): Fields | undefined;
};

type KeyBuilder<Pattern> = [NamesIn<Pattern>] extends [never] ? () => string : (parts: PartsOf<Pattern>) => string;

/**
 * Declares a stored kind, and returns the only function that builds its keys. A folder's declarations go in its
 * `keys.ts`, which `catalog.ts` lists.
 *
 * @example
 * export const inboxKey = declareKind({
 *   pattern: "inbox:{session}",
 *   shape: "log",
 *   owner: "conversation",
 *   lifetime: "until_done",
 *   erase: { key: ({ session }) => ({ session }) },
 * });
 *
 * await store.length(inboxKey({ session }));
 */
export function declareKind<const Pattern extends string, const Life extends Lifetime>(
  declaration: Declaration<Pattern, PartsOf<Pattern>> & { lifetime: Life },
): KeyBuilder<Pattern> & Kind & { lifetime: Life };
export function declareKind(declaration: Declaration): ((parts?: Fields) => string) & Kind {
  const segments = declaration.pattern.split(":").map((text) => ({ text, name: /^\{(.+)\}$/.exec(text)?.[1] }));

  const build = (parts: Fields = {}) =>
    segments.map(({ text, name }) => (name ? escapeKeyPart(parts[name] ?? "") : text)).join(":");

  function parse(key: string): Fields | undefined {
    const values = splitKey(key);
    const isOfKind =
      values.length === segments.length && segments.every(({ text, name }, i) => name || text === values[i]);
    if (!isOfKind) return undefined;
    return Object.fromEntries(segments.flatMap(({ name }, i) => (name ? [[name, values[i] ?? ""]] : [])));
  }

  return Object.assign(build, declaration, { parse });
}

/** The parts that `keyOf` joined. */
export function splitKey(key: string): string[] {
  return key.split(":").map((part) => part.replaceAll("%3A", ":").replaceAll("%25", "%"));
}
