import { type RichText, renderMarkup, type Span } from "natter/plugin-sdk";

/** Shows as nothing, and keeps what stands on its two sides from being read as one. */
export const JOINER = "\u2060";

/** `<@123>`, `<!channel>` and `<users/all>`, which some platforms act on even in code. */
const BRACKETED_PING = /<(?=[@!#]|users\/)/g;
/** `@name`, but not in an email address. */
const BARE_PING = /(?<![a-z\d])@(?=\w)/gi;

const ADDRESS = /(https?:\/\/[^\s<>]*[^\s<>.,:;!?"')])/;
const INLINE_MARKS = /[\\`*~[\]|$]|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu;
const LINE_MARKS = /^([^\S\n]*)(?:([>#+=-])|(\d+)([.)])(?!\S))/gm;
const EMPHASIS: Partial<Record<Span["kind"], string>> = { bold: "**", heading: "**", italic: "*", strike: "~~" };
const CHAT_EMPHASIS: typeof EMPHASIS = { bold: "*", heading: "*", italic: "_", strike: "~" };

const isCode = ({ kind }: Span) => kind === "code" || kind === "pre";
const withoutBracketedPings = (text: string) => text.replace(BRACKETED_PING, `<${JOINER}`);
const quoted = (text: string) => text.replace(/^/gm, "> ");
const encoded = (href: string) => href.replace(/[\s<>|\\`]/g, encodeURIComponent);

/** The mark of a style, unless a style around it has already set that mark. */
function markOf(marks: typeof EMPHASIS, style: Span, within: readonly Span[]): string | undefined {
  const mark = marks[style.kind];
  return within.some(({ kind }) => marks[kind] === mark) ? undefined : mark;
}

function onOwnLines(block: string, text: string, { start, end }: Span): string {
  const breakAt = (character = "\n") => (character === "\n" ? "" : "\n");
  return breakAt(text[start - 1]) + block + breakAt(text[end]);
}

/** A run of backticks that the code does not hold. */
function fenceFor(code: string, minLength: number): string {
  const runs: readonly string[] = code.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), minLength));
}

function escapeMarkdown(text: string): string {
  return withoutBracketedPings(text)
    .replace(BARE_PING, `@${JOINER}`)
    .replace(INLINE_MARKS, "\\$&")
    .replace(/&(?=#?\w+;)/g, "&amp;")
    .replace(/<(?=\S|$)/g, "&lt;")
    .replace(/!$/, "\\!")
    .replace(LINE_MARKS, (_, indent, mark, number, end) => (mark ? `${indent}\\${mark}` : `${indent}${number}\\${end}`))
    .replace(/(?<=\n)[ \t]+/g, (indent) => "\u00A0".repeat(indent.length))
    .replace(/(?<!\n)\n(?!\n)/g, "  \n");
}

/** A backslash would become part of an address that is left bare, so one that needs any goes between brackets. */
function escapeProse(text: string): string {
  const parts = text.split(ADDRESS).map((part, i) => {
    const escaped = escapeMarkdown(part);
    return i % 2 === 1 && escaped !== part ? `<${part}>` : escaped;
  });
  return parts.join("");
}

/** Between punctuation and a letter, a mark neither opens nor closes. */
function emphasize(content: string, mark: string, text: string, { start, end }: Span): string {
  const body = content.trim();
  if (body === "") return content;
  const gap = (inside = "", outside = " ") => (/[\p{P}\p{S}]/u.test(inside) && /\S/.test(outside) ? JOINER : "");
  const characters = [...body];
  const marked = mark + gap(characters[0], text[start - 1]) + body + gap(characters.at(-1), text[end]) + mark;
  return content.replace(body, () => marked);
}

/** Writes CommonMark in which no text is read as markup, and nobody is mentioned. */
export function renderMarkdown(content: RichText): string {
  const { text } = content;
  const markdown = renderMarkup(content, {
    escape(run, within) {
      if (within.some(isCode)) return withoutBracketedPings(run);
      return within.some(({ kind }) => kind === "link") ? escapeMarkdown(run) : escapeProse(run);
    },
    wrap(style, inner, within) {
      if (style.kind === "quote") return onOwnLines(quoted(inner), text, style);
      if (style.kind === "pre") {
        const fence = fenceFor(inner, 3);
        const language = /^[\w+#.-]+$/.test(style.language ?? "") ? style.language : "";
        return onOwnLines(`${fence}${language}\n${inner}\n${fence}`, text, style);
      }
      if (style.kind === "code") {
        const [fence, pad] = [fenceFor(inner, 1), /^[` ]|[` ]$/.test(inner) ? " " : ""];
        // Two pieces of code that touch would run their fences together.
        const gap = content.spans.some((span) => span.kind === "code" && span.end === style.start) ? JOINER : "";
        return gap + fence + pad + inner.replaceAll("\n", " ") + pad + fence;
      }
      if (style.kind === "link") return `[${inner}](${encoded(style.href).replace(/[()]/g, "\\$&")})`;
      const mark = markOf(EMPHASIS, style, within);
      return mark ? emphasize(inner, mark, text, style) : inner;
    },
  });
  return markdown.replace(/^[ \t]+/, (indent) => "\u00A0".repeat(indent.length));
}

/** Writes `*bold*`, `_italic_` and `~struck~`, a markup that has no escapes and that ends at each line's end. */
export function renderChatMarkup(content: RichText): string {
  const { text } = content;
  const markup = renderMarkup(content, {
    escape: (run, within) => (within.some(isCode) ? run.replace(/`{3,}/g, (ticks) => [...ticks].join(JOINER)) : run),
    wrap(style, inner, within) {
      if (style.kind === "quote") return onOwnLines(quoted(inner), text, style);
      if (style.kind === "pre") return `\`\`\`\n${inner}\n\`\`\``;
      if (style.kind === "code") return inner.includes("`") ? inner : `\`${inner}\``;
      if (style.kind === "link")
        return text.slice(style.start, style.end) === style.href ? inner : `${inner} (${encoded(style.href)})`;
      const mark = markOf(CHAT_EMPHASIS, style, within);
      return mark ? inner.replace(/\S(?:.*\S)?/g, (line) => mark + line + mark) : inner;
    },
  });
  return withoutBracketedPings(markup);
}
