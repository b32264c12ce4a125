import type { Directive, Scope } from "../../core/directive.js";
import { type Addressing, bodyStart, endsAt, isBlank, type SlashWord, scanSlashWords, wordAt } from "./scan.js";

export const DEFAULT_WORD = "default";
const CLEAR_WORDS = new Set([DEFAULT_WORD, "inherit", "clear", "reset", "unpin"]);
/** Any after this many are prose. */
const MAX_DIRECTIVES = 100;
const TRAILING_PUNCTUATION = /[.,;:!?。！？，،؛؟]{1,3}$/;

export type Action =
  { action: "set"; value: string } | { action: "clear" } | { action: "ask" } | { action: "invalid"; word: string };

export type Use = Action & { directive: Directive };

export type Parsed =
  /** The message holds nothing but directives. */
  | { kind: "alone"; uses: Use[] }
  /** `text` is the message without `uses`. They set or clear values, unless the message opens with an invalid one. */
  | { kind: "inline"; uses: Use[]; text: string };

export interface Grammar extends Addressing {
  find(name: string): Directive | undefined;
  scope: Scope;
  /** Whether a person typed the text. In any other, such as a job's prompt, an owner's directive is prose. */
  isTyped?: boolean;
}

interface Candidate {
  use: Use;
  start: number;
  end: number;
  /** Before any punctuation that follows the value. */
  valueEnd: number;
}

export function parseDirectives(text: string, grammar: Grammar): Parsed {
  const candidates = findCandidates(text, grammar);

  let position = bodyStart(text, grammar.botName);
  let opening = 0;
  for (const { start, end } of candidates) {
    if (!isBlank(text.slice(position, start))) break;
    position = end;
    opening += 1;
  }
  if (opening > 0 && endsAt(text, position)) return { kind: "alone", uses: candidates.map(({ use }) => use) };

  const firstProse = candidates.findIndex(({ use }) => !use.directive.inline || use.action === "ask");
  const leading = firstProse < 0 ? opening : Math.min(opening, firstProse);

  // Further on, a directive has to be unmistakable: "try /v on, then off" is a sentence about one.
  const kept = candidates.filter(({ use, end, valueEnd }, i) => {
    const hasValue = use.action === "set" || use.action === "clear";
    return i < leading || (use.directive.inline && !use.directive.ownerOnly && hasValue && valueEnd === end);
  });
  return { kind: "inline", uses: kept.map(({ use }) => use), text: without(text, kept) };
}

function findCandidates(text: string, { find, scope, isTyped, ...addressing }: Grammar): Candidate[] {
  const named: (SlashWord & { directive: Directive })[] = [];
  for (const word of scanSlashWords(text, addressing)) {
    const directive = find(word.name);
    if (directive && (isTyped || !directive.ownerOnly)) named.push({ ...word, directive });
    if (named.length === MAX_DIRECTIVES) break;
  }
  return named.map((word, i) => readValue(text, word, named[i + 1]?.start ?? text.length, scope));
}

/** `limit` is where the next directive starts, which cannot be this one's value. */
function readValue(text: string, head: SlashWord & { directive: Directive }, limit: number, scope: Scope): Candidate {
  const { directive, start } = head;
  const next = (position: number) => {
    const found = wordAt(text, position);
    return found && found.wordEnd <= limit ? found : undefined;
  };

  const first = endsAt(text, head.end) ? undefined : next(head.end);
  if (!first) return { use: { directive, action: "ask" }, start, end: head.end, valueEnd: head.end };

  const second = next(first.end);
  const phrases = second ? [{ ...second, word: `${first.word} ${second.word}` }, first] : [first];
  for (const { word, wordEnd, end } of phrases) {
    const bare = word.replace(TRAILING_PUNCTUATION, "");
    const action = meaningOf(bare.toLowerCase(), directive, scope);
    const valueEnd = bare === word ? end : wordEnd - (word.length - bare.length);
    if (action) return { use: { directive, ...action }, start, end, valueEnd };
  }

  const word = first.word.replace(TRAILING_PUNCTUATION, "") || first.word;
  return { use: { directive, action: "invalid", word }, start, end: first.end, valueEnd: first.end };
}

/** `word` is in lower case. */
export function meaningOf(word: string, directive: Directive, scope: Scope): Action | undefined {
  if (CLEAR_WORDS.has(word)) return { action: "clear" };
  if (word === directive.askWord) return { action: "ask" };
  const value = directive.read(word, scope);
  return value === undefined ? undefined : { action: "set", value };
}

/** Each directive takes one neighbouring space with it: the one after it, or else the one before. */
function without(text: string, removed: Candidate[]): string {
  const isSpace = (character = "") => /[^\S\r\n]/.test(character);
  const parts: string[] = [];
  let position = 0;

  for (const { start, valueEnd } of removed) {
    if (start > position) parts.push(text.slice(position, start));
    const spaceFollows = isSpace(text[valueEnd]);
    const last = parts.at(-1);
    if (!spaceFollows && last && isSpace(last.at(-1))) parts[parts.length - 1] = last.slice(0, -1);
    position = spaceFollows ? valueEnd + 1 : valueEnd;
  }
  return parts.join("") + text.slice(position);
}
