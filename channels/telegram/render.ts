import { type Format, type Markup, renderMarkup } from "natter/plugin-sdk";

const MAX_LENGTH = 4096;
// Telegram drops the styles after the hundredth, and refuses a message whose links add up to too much.
const MAX_ENTITIES = 100;
const MAX_LINK_LENGTH = 4000;

const TAGS = { bold: "b", heading: "b", italic: "i", strike: "s", code: "code", quote: "blockquote" };
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

const escapeHtml = (text: string) => text.replace(/[&<>"]/g, (character) => ENTITIES[character] ?? character);

const html: Markup = {
  escape: escapeHtml,
  wrap(style, content, within) {
    if (style.kind === "link") return `<a href="${escapeHtml(style.href)}">${content}</a>`;
    if (style.kind === "pre") {
      return `<pre>${style.language ? `<code class="language-${style.language}">${content}</code>` : content}</pre>`;
    }
    // A link cannot hold code, and of the two the link matters more.
    if (style.kind === "code" && within.some(({ kind }) => kind === "link")) return content;
    return `<${TAGS[style.kind]}>${content}</${TAGS[style.kind]}>`;
  },
};

export const format: Format = {
  maxLength: MAX_LENGTH,
  render: (content) => renderMarkup(content, html),
  fits: ({ spans }) =>
    spans.length <= MAX_ENTITIES &&
    spans.reduce((sum, span) => sum + (span.kind === "link" ? span.href.length : 0), 0) <= MAX_LINK_LENGTH,
};
