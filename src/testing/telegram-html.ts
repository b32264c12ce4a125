const TAGS = new Set(["a", "b", "blockquote", "code", "i", "pre", "s", "u"]);
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"' };

/** What a reader sees of a message in Telegram's HTML. Throws where the Bot API would refuse it, or lose a style. */
export function readTelegramHtml(html: string): { text: string; entities: number } {
  const open: string[] = [];
  let text = "";
  let entities = 0;

  for (const [token] of html.matchAll(/<[^<>]*>?|[^<]+/g)) {
    if (!token.startsWith("<")) {
      if (/>|&(?!amp;|lt;|gt;|quot;)/.test(token)) refuse("unescaped character");
      text += token.replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity);
      continue;
    }

    const [, closing, name = ""] = /^<(\/?)([a-z]+)(?: (?:href|class)="[^"]*")?>$/.exec(token) ?? [];
    if (!TAGS.has(name)) refuse(`unsupported tag ${token}`);
    if (closing) {
      if (open.pop() !== name) refuse(`unmatched end tag ${token}`);
      continue;
    }

    const isLanguage = name === "code" && open.at(-1) === "pre";
    if (!isLanguage && (open.includes("code") || open.includes("pre"))) refuse(`${token} inside code`);
    if ((name === "blockquote" || name === "a") && open.includes(name)) refuse(`${token} inside another`);
    if (!isLanguage) entities += 1;
    open.push(name);
  }
  if (open.length > 0) refuse(`no end tag for <${open.at(-1)}>`);
  return { text, entities };
}

function refuse(problem: string): never {
  throw new Error(`can't parse entities: ${problem}`);
}
