import { Lexer } from "marked";

const plain = (title: string) => title.normalize().replace(/\s+/g, " ").trim().toLowerCase();

/** The sections of a Markdown text that have these headings, in any letter case, each with its subsections. */
export function sectionsOf(markdown: string, titles: readonly string[]): string {
  if (titles.length === 0) return "";
  const wanted = titles.map(plain);
  let text = "";
  let openDepth = 0;

  for (const token of Lexer.lex(markdown)) {
    if (token.type === "heading" && (openDepth === 0 || token.depth <= openDepth)) {
      openDepth = wanted.includes(plain(token.text)) ? token.depth : 0;
    }
    if (openDepth > 0) text += token.raw;
  }
  return text.trim();
}
