import type { types } from "@slack/bolt";
import { type Format, type RichText, renderMarkup, type Span } from "natter/plugin-sdk";

const MAX_LENGTH = 4000;
// Slack publishes no limit on rich text, but refuses blocks that come to about 13,000 characters.
const MAX_BLOCKS_LENGTH = 10_000;
// An edit is refused if its `text` passes 4000.
const MAX_FALLBACK_BYTES = 3900;

const STYLES: Record<string, string> = {
  bold: "bold",
  heading: "bold",
  italic: "italic",
  strike: "strike",
  code: "code",
};
const USER_ID = /^[UW][A-Z\d]+$/;
const BARE_ADDRESS = /(\bhttps?:\/\/(?:[^\s<>"`()[\]（）「」【】。、，]|\([^\s<>"`()]{0,200}\))+(?<![.,;:!?'*]))/i;

/** What `format.render` makes, as JSON. */
export interface Rendered {
  /** For notifications and screen readers. */
  text: string;
  blocks: types.KnownBlock[];
}

interface Run {
  text: string;
  within: readonly Span[];
}

/** Slack's mrkdwn has no escape for `*` or `_`. In a rich text block all text is literal, and none of it can ping. */
export const format: Format = {
  maxLength: MAX_LENGTH,
  mentions: true,
  render: (content) => JSON.stringify({ text: fallbackOf(content), blocks: blocksOf(content) } satisfies Rendered),
  fits: (content) => JSON.stringify(blocksOf(content)).length <= MAX_BLOCKS_LENGTH,
};

/** Outside blocks, `<` is what starts a mention. */
export function escapeText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function fallbackOf({ text }: RichText): string {
  const escaped = escapeText(text);
  if (Buffer.byteLength(escaped) <= MAX_FALLBACK_BYTES) return escaped;
  const { read } = new TextEncoder().encodeInto(escaped, new Uint8Array(MAX_FALLBACK_BYTES));
  return `${escaped.slice(0, read).replace(/&\w*$/, "")}…`;
}

export function blocksOf(content: RichText): types.RichTextBlock[] {
  const parts = partsOf(content);
  const elements = parts.flatMap(({ container, runs }, i): types.RichTextBlock["elements"] => {
    // A part starts on a line of its own, which stands for one line break.
    const inline = runs.flatMap(({ text, within }, j) => {
      const start = i > 0 && j === 0 && container?.kind !== "pre" && text.startsWith("\n") ? 1 : 0;
      const end = i < parts.length - 1 && j === runs.length - 1 && text.endsWith("\n") ? -1 : undefined;
      return inlineOf({ text: text.slice(start, end), within });
    });
    if (inline.length === 0) return [];
    if (container?.kind !== "pre")
      return [{ type: container ? "rich_text_quote" : "rich_text_section", elements: inline }];
    const isQuoted = runs[0]?.within.some(({ kind }) => kind === "quote");
    const elements = inline.filter((element) => element.type !== "user");
    return [{ type: "rich_text_preformatted", elements, ...(isQuoted && { border: 1 }) }];
  });
  return [{ type: "rich_text", elements }];
}

/** Slack's quotes and code blocks cannot nest, so the text is cut wherever the innermost of them changes. */
function partsOf(content: RichText): { container: Span | undefined; runs: Run[] }[] {
  const parts: ReturnType<typeof partsOf> = [];
  renderMarkup(content, {
    wrap: () => "",
    escape(text, within) {
      const container = within.findLast(({ kind }) => kind === "pre" || kind === "quote");
      const last = parts.at(-1);
      if (last && last.container === container) last.runs.push({ text, within });
      else parts.push({ container, runs: [{ text, within }] });
      return "";
    },
  });
  return parts;
}

function inlineOf({ text, within }: Run): (types.RichTextText | types.RichTextLink | types.RichTextUserMention)[] {
  if (text === "") return [];
  const mention = within.find((span) => span.kind === "mention");
  if (mention && USER_ID.test(mention.id)) return [{ type: "user", user_id: mention.id }];
  if (within.some(({ kind }) => kind === "pre")) return [{ type: "text", text }];

  const names = within.flatMap(({ kind }) => STYLES[kind] ?? []);
  const style = names.length > 0 ? Object.fromEntries(names.map((name) => [name, true])) : undefined;
  const link = within.find((span) => span.kind === "link");
  if (link) return [{ type: "link", url: link.href, text, style }];

  // Slack does not link an address in rich text by itself.
  return (style?.code ? [text] : text.split(BARE_ADDRESS)).flatMap((piece, i): ReturnType<typeof inlineOf> => {
    if (i % 2 === 1 && URL.canParse(piece)) return [{ type: "link", url: piece, style }];
    return piece === "" ? [] : [{ type: "text", text: piece, style }];
  });
}
