import type { MessageEntity } from "grammy/types";

const MEANINGFUL = new Set(["code", "pre", "blockquote", "expandable_blockquote", "text_link"]);

/**
 * Telegram's apps take the backticks and quote marks out of what a person types, and send entities in their place.
 * This puts back those that change the meaning: a directive in code is text, and a link has an address.
 */
export function restoreMarkdown(text: string, entities: readonly MessageEntity[] = []): string {
  const pending = entities
    .filter(({ type }) => MEANINGFUL.has(type))
    .sort((a, b) => a.offset - b.offset || b.length - a.length || Number(isQuote(b)) - Number(isQuote(a)));

  const restore = (start: number, end: number): string => {
    let output = "";
    let position = start;
    for (let entity = pending[0]; entity && entity.offset < end; entity = pending[0]) {
      pending.shift();
      const entityEnd = Math.min(end, entity.offset + entity.length);
      if (entity.offset < position) continue;

      output += text.slice(position, entity.offset);
      const marked = mark(entity, restore(entity.offset, entityEnd));
      const isBlock = entity.type === "pre" || isQuote(entity);
      const breakBefore = isBlock && output !== "" && !output.endsWith("\n");
      const breakAfter = isBlock && entityEnd < end && text[entityEnd] !== "\n";
      output += `${breakBefore ? "\n" : ""}${marked}${breakAfter ? "\n" : ""}`;
      position = entityEnd;
    }
    return output + text.slice(position, end);
  };

  return restore(0, text.length);
}

function isQuote({ type }: MessageEntity): boolean {
  return type.endsWith("blockquote");
}

function mark(entity: MessageEntity, content: string): string {
  if (entity.type === "text_link") return `[${content}](${entity.url})`;
  if (isQuote(entity)) return content.replace(/^/gm, "> ");

  const longestRun = Math.max(0, ...(content.match(/`+/g) ?? []).map(({ length }) => length));
  if (entity.type === "pre") {
    const fence = "`".repeat(Math.max(3, longestRun + 1));
    return `${fence}${entity.language ?? ""}\n${content}\n${fence}`;
  }
  // Short runs end at a blank line, and Telegram's inline code does not.
  const ticks = "`".repeat(Math.max(/\n\s*\n/.test(content) ? 3 : 1, longestRun + 1));
  const padding = longestRun > 0 ? " " : "";
  return ticks + padding + content + padding + ticks;
}
