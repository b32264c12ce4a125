import { CODE_MARK, skipCode } from "../../base/markdown/code.js";

// Keyboards for right-to-left scripts put these around Latin text.
const MARKS = "\\u200E\\u200F\\u061C\\u2066-\\u2069";
const GAP = `(?:[^\\S\\r\\n]|[${MARKS}])`;
const END = "(?![^])";

const NAME = `(?<!\\S)[${MARKS}]*(?:[/／]|(?<bang>[!！]))(?<name>[a-z]\\w*)(?:@(?<bot>[\\w.-]+))?`;
const SEPARATOR = `${GAP}*[:：]${GAP}*|${GAP}+|(?=[\\r\\n]|${END})|[.。!！?？؟]{1,3}(?=[\\s${MARKS}]*${END})`;
const QUOTE = "^[ \\t]*(?:>>> [^]*|>.*)";
const SCANNER = new RegExp(`(?<code>${CODE_MARK})|${QUOTE}|${NAME}(?=(?<separator>${SEPARATOR}))`, "gim");

const WORD = new RegExp(`${GAP}*(?<word>[^\\s${MARKS}]+)[${MARKS}]*`, "y");
const NOT_BLANK = new RegExp(`[^\\s${MARKS}]`);
const ENDING = new RegExp(`[\\s${MARKS}]*(?:[.。][\\s${MARKS}]*)?$`, "y");
const MENTION = new RegExp(`^[\\s${MARKS}]*@(?<bot>[\\w.-]+)[,:]?`);

/** A `/name` that is addressed to us and stands outside code and quotations. */
export interface SlashWord {
  /** In lower case. */
  name: string;
  start: number;
  /** After the name and what separates it from a value. */
  end: number;
}

/** How a message can be addressed to this bot. */
export interface Addressing {
  botName?: string;
  /** Works as well as the slash does. */
  commandPrefix?: "!";
}

export function scanSlashWords(text: string, { botName, commandPrefix }: Addressing): SlashWord[] {
  const found: SlashWord[] = [];
  if (!/[/／!！]/.test(text)) return found;

  const scanner = new RegExp(SCANNER);
  for (let match = scanner.exec(text); match; match = scanner.exec(text)) {
    const { code, bang, name, bot, separator = "" } = match.groups ?? {};
    if (code) scanner.lastIndex = skipCode(text, match.index, code).end;
    else if (name && (!bang || commandPrefix) && (!bot || isUs(bot, botName))) {
      found.push({ name: name.toLowerCase(), start: match.index, end: scanner.lastIndex + separator.length });
    }
  }
  return found;
}

/** The next word on the same line. */
export function wordAt(text: string, position: number): { word: string; wordEnd: number; end: number } | undefined {
  WORD.lastIndex = position;
  const match = WORD.exec(text);
  const word = match?.groups?.word;
  if (!match || !word) return undefined;
  return { word, wordEnd: position + match[0].indexOf(word) + word.length, end: WORD.lastIndex };
}

/** Where the message proper begins: after a leading mention of the bot, if there is one. */
export function bodyStart(text: string, botName: string | undefined): number {
  const mention = MENTION.exec(text);
  return mention && isUs(mention.groups?.bot ?? "", botName) ? mention[0].length : 0;
}

export function isBlank(text: string): boolean {
  return !NOT_BLANK.test(text);
}

/** Whether nothing follows but white space, direction marks and a full stop. */
export function endsAt(text: string, position: number): boolean {
  ENDING.lastIndex = position;
  return ENDING.test(text);
}

function isUs(name: string, botName: string | undefined): boolean {
  return name.toLowerCase() === botName?.toLowerCase();
}
