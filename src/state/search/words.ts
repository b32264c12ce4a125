/** Letters that people type for one another, and that Unicode does not decompose. */
const ALIKE: Record<string, string> = {
  ß: "ss",
  ø: "o",
  ł: "l",
  đ: "d",
  ı: "i",
  ς: "σ",
  ي: "ی",
  ى: "ی",
  ك: "ک",
  ة: "ه",
};

/** The runs of letters and digits, without case or accents, so that "jose" is a word of "José". */
export function wordsOf(text: string): string[] {
  const folded = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return [...folded]
    .map((letter) => ALIKE[letter] ?? letter)
    .join("")
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean);
}
