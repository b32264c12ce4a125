import { type Format, type Markup, type RichText, renderMarkup, type Span } from "natter/plugin-sdk";
import { mayHaveFileName, replaceFileNames } from "./file-names.js";
import { replaceUsernames, withoutPings } from "./pings.js";

const MAX_LENGTH = 4096;
// Telegram drops the styles after the hundredth, and refuses a message whose links add up to too much.
const MAX_ENTITIES = 100;
const MAX_LINK_LENGTH = 4000;

const TAGS = { bold: "b", heading: "b", italic: "i", strike: "s", code: "code", quote: "blockquote" };
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export const escapeHtml = (text: string) => text.replace(/[&<>"]/g, (character) => ENTITIES[character] ?? character);

const isCode = ({ kind }: Span) => kind === "code" || kind === "pre";
const isLink = ({ kind }: Span) => kind === "link" || kind === "mention";

/** As code, a username pings nobody and a file name is no link, and both can still be copied. */
const replaceNames = (text: string, replace: (name: string) => string) =>
  replaceUsernames(replaceFileNames(text, replace), replace);

export const html: Markup = {
  escape(text, within) {
    const escaped = escapeHtml(text);
    // Telegram drops a link whose address it does not like, and then reads the label as ordinary text.
    if (within.some(isLink)) return withoutPings(escaped);
    return within.some(isCode) ? escaped : replaceNames(escaped, (name) => `<code>${name}</code>`);
  },
  wrap(style, content, within) {
    if (style.kind === "mention")
      return /^\d+$/.test(style.id) ? `<a href="tg://user?id=${style.id}">${content}</a>` : content;
    if (style.kind === "link") return `<a href="${escapeHtml(style.href)}">${content}</a>`;
    if (style.kind === "pre") {
      return `<pre>${style.language ? `<code class="language-${style.language}">${content}</code>` : content}</pre>`;
    }
    // A link cannot hold code, and of the two the link matters more.
    if (style.kind === "code" && within.some(({ kind }) => kind === "link")) return content;
    return `<${TAGS[style.kind]}>${content}</${TAGS[style.kind]}>`;
  },
};

/** Code that stands inside other styles cuts each of them in two. */
function countEntities(content: RichText): number {
  let count = content.spans.length;
  if (!content.text.includes("@") && !mayHaveFileName(content.text)) return count;
  renderMarkup(content, {
    wrap: () => "",
    escape(text, within) {
      if (within.some(isCode) || within.some(isLink)) return "";
      return replaceNames(text, (name) => {
        count += 1 + within.length;
        return name;
      });
    },
  });
  return count;
}

export const format: Format = {
  mentions: true,
  maxLength: MAX_LENGTH,
  render: (content) => renderMarkup(content, html),
  fits: (content) =>
    countEntities(content) <= MAX_ENTITIES &&
    content.spans.reduce((sum, span) => sum + (span.kind === "link" ? span.href.length : 0), 0) <= MAX_LINK_LENGTH,
};
