import { SIMPLIFIED } from "./han-variants.js";

const MAX_WORD_LENGTH = 48;
const KATAKANA_TO_HIRAGANA = 0x60;

/** Accents, Hebrew and Arabic vowel signs and hamzas, the tatweel, and marks that do not show. */
const IGNORED =
  // biome-ignore lint/suspicious/noMisleadingCharacterClass: each mark is meant alone.
  /[\u0300-\u036F\u0591-\u05BD\u0610-\u061A\u064B-\u065F\u0670\u0640\u00AD\u200D-\u200F\u2060\uFE00-\uFE0F]/g;

/** Letters that Arabic and Persian keyboards, or habits, write in different ways. */
const LETTERS: Record<string, string> = {
  ی: "ي",
  ى: "ي",
  ے: "ي",
  ک: "ك",
  ة: "ه",
  ە: "ه",
  ہ: "ه",
  ٱ: "ا",
  ß: "ss",
  ı: "i",
};

/** Scripts that put no spaces between words, or that join particles to them. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}\u200C])+`, "gu");

/** Words too common to tell one note from another. */
const COMMON = new Set(
  fold(`a about am an and any are as at be been but by can could d did do does for from had has have he hello her hi him
    his how i if in is it its just ll m me my no not of ok on or our please re s she should so t thanks that the their
    them then there they this to us ve was we were what when where which who why will with would yes you your
    في من على إلى عن مع ما ماذا هل هو هي أنا أنت هذا هذه ذلك التي الذي أن كان لا نعم أو و يا متى أين كيف
    از به با در که را این آن است هست بود تو ما شما چه چی چیست کی کجا برای تا هم یک می ها های
    的 了 是 我 你 他 她 在 有 吗 呢 和 这 那 不 什 么 什么 我的 です ます すか した ました`).split(/\s+/),
);

/** One spelling for all the ways of writing a text. */
function fold(text: string): string {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(IGNORED, "")
    .replace(/[یىےکةەہٱßı]/g, (letter) => LETTERS[letter] ?? letter)
    .replace(/[٠-٩۰-۹]/g, (digit) => String(digit.charCodeAt(0) % 16))
    .replace(/[ァ-ヶ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) - KATAKANA_TO_HIRAGANA))
    .replace(/[\u4E00-\u9FFF]/g, (han) => SIMPLIFIED.get(han) ?? han)
    .normalize("NFC");
}

/** The words of a text, each as the forms by which it can be found. */
export function wordsOf(text: string): string[][] {
  const words: string[][] = [];
  for (const [word, unspaced] of fold(text).matchAll(WORD)) {
    if (unspaced) words.push(...piecesOf(unspaced).flatMap((piece) => (COMMON.has(piece) ? [] : [[piece]])));
    else if (!COMMON.has(word)) words.push(formsOf(word.slice(0, MAX_WORD_LENGTH)));
  }
  return words;
}

/** Overlapping pairs, and the characters that can be a word alone. */
function piecesOf(run: string): string[] {
  const characters = [...run];
  return characters.flatMap((character, i) => [
    ...(characters.length === 1 || /[\p{sc=Han}\p{sc=Hangul}]/u.test(character) ? [character] : []),
    ...(i > 0 ? [characters[i - 1] + character] : []),
  ]);
}

function formsOf(word: string): string[] {
  if (!/[\p{sc=Arabic}\u200C]/u.test(word)) return [englishStem(word)];

  // Persian joins the parts of a word with a half-space, a space or nothing.
  const parts = word.split("\u200C");
  const forms = [parts.join(""), ...parts].flatMap((part) => (COMMON.has(part) ? [] : arabicStems(part)));
  return [...new Set(forms)].filter((form) => form !== "" && !COMMON.has(form));
}

function englishStem(word: string): string {
  return word
    .replace(/(?<=[a-z]{2})ie[sd]$/, "y")
    .replace(/(?<=[a-z]{2}[^s])s$/, "")
    .replace(/(?<=[a-z]{3})(ing|ed|e)$/, "");
}

/** A first or last letter may be a particle or part of the word, so both readings are kept. */
function arabicStems(word: string): string[] {
  const bare = word.replace(/^([وف]?[بك]?ال|و?لل|ن?مي)(?=..)|^[وبل](?=...)/, "");
  const stem = (form: string) => form.replace(/(?<=..)(هاي|ها|ات|ان|ون|ين|تي|[هيمش])$/, "");
  return [word, bare, stem(word), stem(bare)];
}
