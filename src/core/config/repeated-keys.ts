const TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\[\s\S]|[^"\\])*"|'(?:\\[\s\S]|[^'\\])*'|[{}:]|[\p{L}\p{N}_$]+/gu;

/** The first key that valid JSON5 has twice in one section. The parser would drop the earlier value in silence. */
export function repeatedKey(text: string): { key: string; line: number } | undefined {
  const sections: Set<string>[] = [];
  let key = "";
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "{") sections.push(new Set());
    else if (token === "}") sections.pop();
    else if (token === ":") {
      if (sections.at(-1)?.has(key)) return { key, line: text.slice(0, index).split("\n").length };
      sections.at(-1)?.add(key);
    } else if (!token.startsWith("/")) key = token.replace(/^["']|["']$/g, "");
  }
  return undefined;
}
